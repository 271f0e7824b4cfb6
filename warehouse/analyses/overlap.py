"""The clones that each pair of samples shares."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.genes import one_species
from airrhouse.warehouse.analyses.selection import IDS, Selection
from airrhouse.warehouse.options.overlap import OverlapOptions
from airrhouse.warehouse.stats.overlap import Sharing
from airrhouse.warehouse.storage.statements import Connection, insert, value

_COLUMNS = {"vj_aa": "v_gene, j_gene, junction_aa", "junction_aa": "junction_aa", "vj_nt": "v_gene, j_gene, junction"}
_DIGESTS_AT_ONCE = 16_000_000
_ROWS_AT_ONCE = 4_000_000
_PAIRS_SHOWN = 20
_UNEQUAL_DEPTH = 10


def run(selection: Selection, options: OverlapOptions) -> Findings:
    selection.require_rows("overlap")
    selection.require(2, "Overlap")
    if options.clone != "junction_aa":
        one_species(selection)
    totals = _totals(selection, options)
    selection.require(2, "Overlap")
    sharing, abundance = Sharing(len(selection)), totals["abundance"].to_numpy(float)
    for clones in shared_clones(selection, selection.rows, _COLUMNS[options.clone]):
        samples = selection.positions(clones["repertoire_keys"].flatten())
        holders = clones["sizes"].value_lengths().to_numpy()
        sharing.add(holders, samples, clones["sizes"].flatten().to_numpy() / abundance[samples])

    first, second = np.triu_indices(len(selection), 1)
    richness, simpson = totals["richness"].to_numpy(np.int64), totals["squares"].to_numpy(float) / abundance**2
    sides = {"first": first, "second": second}
    ids = {f"{side}_{name}": pd.Categorical(selection.samples[name])[at] for side, at in sides.items() for name in IDS}
    pairs = pd.DataFrame({**ids, "locus": selection.locus, **sharing.measures(first, second, richness, simpson)})
    _describe(selection, pairs, totals)
    shown = [*ids, "shared_clones", "jaccard", "overlap_coefficient", "morisita_horn", "f"]
    return Findings({"sample_overlaps": pairs}, pairs.nlargest(_PAIRS_SHOWN, "f")[shown])


def _totals(selection: Selection, options: OverlapOptions) -> pd.DataFrame:
    """Return each included sample's number of clones, their summed sizes and their summed squared sizes."""
    spectra = selection.clone_spectra
    if options.clone != "vj_aa":
        spectra = f"""(
            select repertoire_key, sum(abundance) as clone_size, 1 as clone_count,
                {"junction is null" if options.clone == "vj_nt" else "false"} as is_unknown
            from {selection.rows} group by repertoire_key, {_COLUMNS[options.clone]})"""
    totals = selection.db.sql(f"""
        select repertoire_key, sum(clone_count)::bigint as richness, sum(clone_count * clone_size)::bigint as abundance,
            sum(clone_count * clone_size::hugeint * clone_size)::double as squares,
            {"bool_or(is_unknown)" if options.clone == "vj_nt" else "false"} as lacks_nucleotides
        from {spectra} group by repertoire_key""").df()
    totals = selection.samples[["repertoire_key"]].merge(totals, how="left")
    selection.leave_out(totals["lacks_nucleotides"], "some of its rows have no nucleotide junction")
    return totals[~totals["lacks_nucleotides"]]


def shared_clones(selection: Selection, rows: str, columns: str) -> Iterator[pa.RecordBatch]:
    """Yield the clones of two or more samples, each as its repertoire_keys and its sizes in them."""
    db, digest = selection.db, f"hash({columns})"
    # The low bits of a digest give way to the sample's key, so that one sort brings up the digests that recur.
    bits = int(selection.samples["repertoire_key"].max()).bit_length()
    tagged = f"select {digest} >> {bits} << {bits} | repertoire_key::ubigint as tagged from {rows}"
    db.execute("create or replace temp table recurring_digests (digest ubigint)")
    for part in _parts(db, "tagged_digests", tagged, f"tagged >> {bits}", _DIGESTS_AT_ONCE):
        ordered = np.sort(db.sql(f"select tagged from {part}").fetchnumpy()["tagged"])
        digests = ordered >> np.uint64(bits)
        recurs = (digests[1:] == digests[:-1]) & (ordered[1:] != ordered[:-1])
        insert(db, "recurring_digests", pa.table({"digest": digests[1:][recurs]}))
    # Digests only rule out private clones, which are most. The rest are compared letter for letter.
    candidates = f"""
        select repertoire_key, {columns}, abundance from {rows}
        where {digest} >> {bits} in (select digest from recurring_digests)"""
    for part in _parts(db, "candidate_rows", candidates, digest, _ROWS_AT_ONCE):
        clones = db.sql(f"""
            select list(repertoire_key) as repertoire_keys, list(size) as sizes
            from (select repertoire_key, {columns}, sum(abundance)::bigint as size from {part} group by all)
            group by {columns} having count(*) > 1 order by {digest}""")
        yield from clones.to_arrow_table().combine_chunks().to_batches()


def _parts(db: Connection, table: str, query: str, digest: str, rows_at_once: int) -> Iterator[str]:
    """Run a query once, and yield relations that split its rows by a digest, so that each fits in memory."""
    db.execute(f"create or replace temp table {table} as {query}")
    count = value(db, f"select count(*) from {table}") // rows_at_once + 1
    for part in range(count):
        yield f"(select * from {table} where ({digest}) % {count} = {part})" if count > 1 else table
    db.execute(f"drop table {table}")


def _describe(selection: Selection, pairs: pd.DataFrame, totals: pd.DataFrame) -> None:
    selection.notes.append(
        f"{(pairs['shared_clones'] > 0).sum():,} of {len(pairs):,} pairs share a clone. sample_overlaps has them all."
    )
    fewest, most = totals["richness"].min(), totals["richness"].max()
    if most >= _UNEQUAL_DEPTH * fewest:
        selection.notes.append(
            f"The samples have from {fewest:,} to {most:,} clones, and deeper ones share more. "
            "Morisita-Horn depends on depth least."
        )
    if len(units := sorted(selection.samples["count_unit"].unique())) > 1:
        selection.notes.append(f"Morisita-Horn and F compare frequencies in different units: {', '.join(units)}.")
