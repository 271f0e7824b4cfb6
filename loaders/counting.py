"""The counting rules: each row's genes, locus and abundance, and why it does not count if it does not."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from airrhouse.loaders.facts import Facts
from airrhouse.loaders.format import CALL_FIELDS, COUNT_FIELDS, PLAIN_FIELDS
from airrhouse.loaders.genes import UNKNOWN_LOCUS, isotype_of, locus_of, resolve_call
from airrhouse.loaders.options import ReadOptions
from airrhouse.loaders.rows import Rows
from airrhouse.loaders.values import Coded, Mask, as_mask

NOT_PRODUCTIVE = "not productive"


@dataclass(frozen=True)
class Batch:
    """Normalised rows. ``table`` has the stored columns that have values; the rest are null."""

    table: pa.Table
    # Each row's sample as the file names it (None where it does not), and its locus.
    samples: Coded
    loci: Coded
    # Each row's (V gene, J gene).
    gene_pairs: Coded
    kept: dict[str, pa.StringArray]
    is_count_table: bool = False


@dataclass(frozen=True)
class Counted:
    batch: Batch
    counts: Mask
    unknown_genes: set[str]

    def repertoires(self) -> tuple[list[tuple[str | None, str]], list[tuple[str | None, str]]]:
        """Return each (sample, locus) that has rows, and each that has rows that count."""
        pairs = self.batch.samples.paired_with(self.batch.loci)
        return pairs.values, [pairs.values[code] for code in np.flatnonzero(np.bincount(pairs.codes[self.counts]))]


def count_rows(rows: Rows, samples: Coded, facts: Facts, options: ReadOptions, is_count_table: bool) -> Counted:
    v_genes, j_genes = (
        rows.get(f"{segment}_call").map(lambda call: resolve_call(call, facts.species)) for segment in "vj"
    )
    # TRDV1 also joins TRAJ genes, so the V gene is the last resort.
    loci = j_genes.map(lambda gene: gene.locus)
    for fallback in (rows.get("c_call").map(locus_of), rows.get("locus").map(locus_of), v_genes.map(lambda g: g.locus)):
        loci = loci.otherwise(fallback)
    loci = Coded([locus or UNKNOWN_LOCUS for locus in loci.values], loci.codes)

    abundance = _abundance(rows, facts)
    columns = {
        "source_row": pa.array(rows.lines),
        "abundance": abundance,
        "is_ambiguous": pa.array(v_genes.where(_is_ambiguous) | j_genes.where(_is_ambiguous)),
    }
    columns |= {name: rows.text[name] for name in CALL_FIELDS if name in rows.text}
    counts = np.ones(len(rows), bool)
    if not is_count_table:
        columns |= _sequence_columns(rows)
        reasons = _reasons_not_counted(rows, loci, abundance, facts, options)
        counts = reasons.codes == 0
        columns["not_counted_reason"] = reasons.to_dictionary()
        columns["productive"] = pa.array(_is_productive(rows))
    unknown = {gene.name for gene in (*v_genes.values, *j_genes.values) if gene and gene.name and not gene.is_known}
    pairs = v_genes.map(lambda gene: gene.name).paired_with(j_genes.map(lambda gene: gene.name))
    return Counted(Batch(pa.table(columns), samples, loci, pairs, rows.kept, is_count_table), counts, unknown)


def _is_ambiguous(gene: object) -> bool:
    return getattr(gene, "is_ambiguous", False)


def _abundance(rows: Rows, facts: Facts) -> pa.Array:
    if facts.count_field is None:
        return pa.array(np.ones(len(rows), np.int64))
    if facts.count_field == "cell_id":
        cells = rows.text.get("cell_id", pa.nulls(len(rows)))
        return pa.array(np.ones(len(rows), np.int64), mask=as_mask(cells.is_null()))
    return rows.get(facts.count_field).to_arrow(pa.int64())


def _sequence_columns(rows: Rows) -> dict[str, pa.Array]:
    columns = {name: rows.text[name] for name in ("junction", "junction_aa", *PLAIN_FIELDS) if name in rows.text}
    columns |= {name: rows.coded[name].to_arrow(pa.int64()) for name in COUNT_FIELDS if name in rows.coded}
    if "v_identity" in rows.coded:
        columns["v_identity"] = rows.coded["v_identity"].to_arrow(pa.float64())
    if "c_call" in rows.coded:
        columns["isotype"] = rows.coded["c_call"].map(isotype_of).to_dictionary()
    return columns


def _is_productive(rows: Rows) -> Mask:
    """Take the producer's verdict. Where there is none, the junction decides."""
    verdicts = rows.get("productive")
    return verdicts.where(lambda verdict: verdict) | (verdicts.where(lambda verdict: verdict is None) & rows.is_clean)


def _reasons_not_counted(rows: Rows, loci: Coded, abundance: pa.Array, facts: Facts, options: ReadOptions) -> Coded:
    def is_false(value: object) -> bool:
        return value is False

    absent = pa.nulls(len(rows), pa.string())
    has_no_peptide = as_mask(rows.text.get("junction_aa", absent).is_null())
    is_secondary = np.zeros(len(rows), bool)
    for sample, processing in facts.secondary:
        is_secondary |= rows.get(facts.sample_field or "").equals(sample) & rows.get("data_processing_id").equals(
            processing
        )
    # A row is reported under the first that applies.
    tests = {
        "annotated twice": is_secondary,
        "in another chain's file": loci.where(options.loci_elsewhere.__contains__),
        "barcode not in the table": rows.get("sample_id").equals(None) & bool(options.barcodes),
        NOT_PRODUCTIVE: rows.get("productive").where(is_false),
        "no junction": has_no_peptide & as_mask(rows.text.get("junction", absent).is_null()),
        "stop codon or frameshift": ~rows.is_clean,
        "not a cell": rows.get("is_cell").where(is_false),
        "low confidence": rows.get("high_confidence").where(is_false),
        "contamination": rows.get("is_contamination").where(bool),
        "no cell id" if facts.count_field == "cell_id" else "no count": as_mask(abundance.is_null()),
        "zero count": as_mask(pc.equal(abundance, 0)),
    }
    codes = np.zeros(len(rows), np.int32)
    for code, applies in reversed(list(enumerate(tests.values(), 1))):
        if applies.any():
            np.putmask(codes, applies, code)
    return Coded([None, *tests], codes)
