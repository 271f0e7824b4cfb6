"""The summaries that every analysis starts from, derived from a sample's rows by the SQL that defines a clone."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from airrhouse.loaders.counting import Batch
from airrhouse.loaders.genes import LOCI
from airrhouse.warehouse.stats.hill import ALPHAS, hill_numbers
from airrhouse.warehouse.storage.statements import Connection, among, insert, literal

# Raise this with any change to the counting rules or the gene vocabulary: `migrate` then derives summaries again.
RULES_VERSION = 1
# A repertoire's key is its sample's key times this, plus its locus's place in LOCI.
KEYS_PER_SAMPLE = 16
SUMMARY_TABLES = ("row_tallies", "vj_summaries", "clone_spectra", "repertoires")
REPEATED_CONTIG = "same cell and clone as an earlier row"
# Clones are grouped this many rows at a time, which keeps the hash table small.
_ROWS_AT_ONCE = 1_000_000


def repertoire_keys(batch: Batch, sample_keys: Sequence[int]) -> NDArray[np.int32]:
    """Return each row's key, given the key of each of the batch's samples."""
    loci = np.array([LOCI.index(locus) for locus in batch.loci.values], np.int32)
    return (np.array(sample_keys, np.int32) * KEYS_PER_SAMPLE).take(batch.samples.codes) + loci.take(batch.loci.codes)


def of_samples(sample_keys: Collection[int]) -> str:
    """Return a filter on repertoire_key that selects every locus of these samples."""
    loci = range(KEYS_PER_SAMPLE)
    return among("repertoire_key", (key * KEYS_PER_SAMPLE + locus for key in sample_keys for locus in loci))


def count_each_cell_once(db: Connection, load_ids: Collection[int]) -> None:
    """Two contigs of one cell can be the same clone, which still has only that one cell."""
    db.execute(f"""
        update detailed_rows set abundance = 0, not_counted_reason = {literal(REPEATED_CONTIG)}
        where {among("load_id", load_ids)} and rowid in (
            select rowid from detailed_rows
            where {among("load_id", load_ids)} and not_counted_reason is null and cell_id is not null
            qualify row_number() over (
                partition by load_id, repertoire_key, cell_id, pair_key, junction_aa order by source_row
            ) > 1
        )""")


def delete_summaries(db: Connection, sample_keys: Collection[int]) -> None:
    db.execute(f"""
        delete from diversity_profiles using repertoires
        where diversity_profiles.study_id = repertoires.study_id
            and diversity_profiles.sample_id = repertoires.sample_id and {of_samples(sample_keys)}""")
    for table in SUMMARY_TABLES:
        db.execute(f"delete from {table} where {of_samples(sample_keys)}")


def clone_sizes_where(selected: str) -> str:
    return f"""
        select repertoire_key, pair_key, abundance, count(*) as clone_count
        from repertoire_clones where {selected} group by all"""


def derive_summaries(db: Connection, sample_keys: Collection[int], known_sizes: pa.Table | None = None) -> None:
    """Fill the summary tables for samples that have none. ``known_sizes`` has some samples' clone sizes, in full."""
    if not sample_keys:
        return
    selected, to_group = of_samples(sample_keys), set(sample_keys)
    db.execute(f"insert into row_tallies by name {_row_tallies(selected)}")
    if known_sizes is not None:
        to_group -= set(np.unique(known_sizes["repertoire_key"].to_numpy() // KEYS_PER_SAMPLE).tolist())
        db.register("known_sizes", known_sizes.__arrow_c_stream__())
        _summarise_sizes(db, "from known_sizes")
        db.unregister("known_sizes")
    for chunk in _chunks(db, of_samples(to_group)):
        _summarise_sizes(db, clone_sizes_where(of_samples(chunk)))
    db.execute(f"""
        insert into vj_summaries by name
        select repertoire_key, v_gene, j_gene, sum(abundance) as clone_count
        from vj_source_counts join gene_pairs using (pair_key) where {selected} and abundance > 0
        group by all order by repertoire_key""")
    db.execute(f"insert into repertoires by name {_repertoires(selected)}")
    insert(db, "diversity_profiles", _profiles(db, selected))


def _summarise_sizes(db: Connection, clone_sizes: str) -> None:
    db.execute(f"""
        create or replace temp table clone_sizes as {clone_sizes};

        insert into vj_summaries by name
        select repertoire_key, v_gene, j_gene, sum(clone_count) as clone_count,
            sum(clone_count * abundance) as abundance
        from temp.clone_sizes join gene_pairs using (pair_key) group by all order by repertoire_key;

        insert into clone_spectra by name
        select repertoire_key, abundance as clone_size, sum(clone_count) as clone_count
        from temp.clone_sizes group by all order by repertoire_key, clone_size;

        drop table temp.clone_sizes""")


def _row_tallies(selected: str) -> str:
    return f"""
        select load_id, repertoire_key, not_counted_reason, is_ambiguous, count(*) as row_count
        from stored_rows where {selected} group by all
        union all
        select load_id, repertoire_key, case when coalesce(abundance, 0) = 0 then 'zero count' end,
            is_ambiguous, count(*)
        from vj_source_counts where {selected} group by all"""


def _chunks(db: Connection, selected: str) -> Iterator[list[int]]:
    sizes = f"""
        select repertoire_key // {KEYS_PER_SAMPLE} as sample_key, sum(row_count)
        from row_tallies where {selected} group by all order by sample_key"""
    chunk, total = [], 0
    for sample_key, rows in db.execute(sizes).fetchall():
        chunk.append(sample_key)
        total += rows
        if total >= _ROWS_AT_ONCE:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def _repertoires(selected: str) -> str:
    return f"""
        with units as (
            -- Files in which nothing counts for this locus have no say in its unit.
            select repertoire_key, arg_min(count_unit, (not_counted_reason is not null, load_id)) as count_unit
            from row_tallies join loads using (load_id) where {selected} group by repertoire_key
        ),
        totals as (
            select repertoire_key, sum(clone_count) as clone_count, sum(abundance) as abundance,
                sum(clone_count) filter (where v_gene is not null and j_gene is not null) as vj_clone_count
            from vj_summaries where {selected} group by repertoire_key
        )
        select repertoire_key, sample_key, study_id, sample_id, count_unit, abundance,
            {list(LOCI)}[repertoire_key % {KEYS_PER_SAMPLE} + 1] as locus,
            coalesce(clone_count, 0) as clone_count, coalesce(vj_clone_count, 0) as vj_clone_count
        from units
        left join totals using (repertoire_key)
        join sample_records on sample_key = repertoire_key // {KEYS_PER_SAMPLE}
        order by repertoire_key"""


def _profiles(db: Connection, selected: str) -> pa.Table:
    spectra = db.sql(f"""
        select study_id, sample_id, locus, list(clone_size order by clone_size) as sizes,
            list(clone_spectra.clone_count order by clone_size) as counts
        from clone_spectra join repertoires using (repertoire_key) where {selected}
        group by all order by all""").to_arrow_table()
    pairs = zip(spectra["sizes"], spectra["counts"], strict=True)
    diversity = np.array([hill_numbers(sizes.values, counts.values, ALPHAS) for sizes, counts in pairs])
    diversity = diversity.reshape(len(spectra), len(ALPHAS))
    profiles = spectra.select(["study_id", "sample_id", "locus"]).take(np.repeat(np.arange(len(spectra)), len(ALPHAS)))
    columns = {"alpha": np.tile(ALPHAS, len(spectra)), "diversity": diversity, "evenness": diversity / diversity[:, :1]}
    for name, values in columns.items():
        profiles = profiles.append_column(name, pa.array(values.ravel()))
    return profiles
