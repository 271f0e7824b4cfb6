"""Bring a warehouse up to this version's schema, gene vocabulary and summaries."""

from airrhouse.loaders.genes import resolve_call
from airrhouse.migrations import revisions
from airrhouse.warehouse.ingest.gene_pairs import GenePairs
from airrhouse.warehouse.ingest.summaries import RULES_VERSION, delete_summaries, derive_summaries
from airrhouse.warehouse.storage.statements import Connection, among, insert, value
from airrhouse.warehouse.storage.store import Store
from airrhouse.warehouse.storage.writing import ROW_TABLES, publishing, write

_OUTDATED = f"(select load_id, species from loads where rules_version < {RULES_VERSION})"


def migrate(store: Store) -> bool:
    """Upgrade a copy and swap it in. Say whether there was anything to do."""
    with store.read(any_revision=True) as db:
        if store.revision(db) == revisions()[-1] and not value(db, f"select count(*) from {_OUTDATED}"):
            return False
    with write(store) as db, publishing(db):
        if load_ids := [load_id for load_id, _ in db.execute(_OUTDATED).fetchall()]:
            _derive_again(db, among("load_id", load_ids))
    return True


def _derive_again(db: Connection, outdated: str) -> None:
    pairs = GenePairs(db)
    db.execute("""
        create temp table named (load_id int, v_call text, j_call text, pair_key int, is_ambiguous boolean)""")
    for table in ROW_TABLES:
        distinct = f"select distinct load_id, v_call, j_call, species from {table} join {_OUTDATED} using (load_id)"
        result, named = db.execute(distinct).fetchall(), []
        for load_id, v_call, j_call, species in result:
            v, j = (resolve_call(call or "", species) for call in (v_call, j_call))
            key, is_ambiguous = int(pairs.keys_for([(v.name, j.name)])[0]), v.is_ambiguous or j.is_ambiguous
            named.append(
                {"load_id": load_id, "v_call": v_call, "j_call": j_call, "pair_key": key, "is_ambiguous": is_ambiguous}
            )
        insert(db, "named", named)
        db.execute(f"""
            update {table} as stored set pair_key = named.pair_key, is_ambiguous = named.is_ambiguous from named
            where stored.load_id = named.load_id
                and stored.v_call is not distinct from named.v_call and stored.j_call is not distinct from named.j_call;
            delete from named""")
    pairs.publish(db)
    keys = db.execute(f"select distinct sample_key from load_samples where {outdated} and sample_key is not null")
    sample_keys = [key for (key,) in keys.fetchall()]
    delete_summaries(db, sample_keys)
    derive_summaries(db, sample_keys)
    db.execute(f"update loads set rules_version = {RULES_VERSION} where {outdated}")
