"""Samples as AIRR files: a folder for each study, with Rearrangement tables and one Repertoire file."""

import itertools
import json
import re
from collections import Counter, defaultdict
from typing import Any

from airrhouse.loaders.counting import NOT_PRODUCTIVE
from airrhouse.loaders.format import FIELDS, Header
from airrhouse.loaders.formats import FORMATS
from airrhouse.loaders.formats.airr import AIRR
from airrhouse.loaders.genes import UNKNOWN_LOCUS, imgt_spelling, names_in, resolve_call, resolve_name
from airrhouse.warehouse.export.miairr import PLACEHOLDERS, repertoire, stand_ins
from airrhouse.warehouse.export.samples import Folder, Sample, spelling_join
from airrhouse.warehouse.storage.statements import among, identifier, literal

# The standard requires these columns, and allows them to be empty. --keep may have stored them.
_REQUIRED = ("sequence", "rev_comp", "sequence_alignment", "germline_alignment", "v_cigar", "d_cigar", "j_cigar")
_COUNTS = ("umi_count", "duplicate_count", "consensus_count")
# Rows that fail for any other reason, such as not being in a cell, would count when the file is read again.
_SELF_EVIDENT = ", ".join(map(literal, (NOT_PRODUCTIVE, "stop codon or frameshift", "no junction")))
_IS_EXPORTED = f"(not_counted_reason is null or not_counted_reason in ({_SELF_EVIDENT}))"


def write_samples(folder: Folder) -> None:
    folder.respell_calls(_standard_call)
    kept = [name for (name,) in folder.db.execute("select name from kept_columns order by position").fetchall()]
    for study_id, samples in itertools.groupby(folder.each_sample(), lambda sample: sample.study_id):
        study = folder.new_name(study_id)
        repertoires = [_write_sample(folder, f"{study}/", sample, kept) for sample in samples]
        info = {"title": study_id, "description": f"Exported by airrhouse. {PLACEHOLDERS}", "version": "2.0"}
        text = json.dumps({"Info": info, "Repertoire": repertoires}, indent=2)
        (folder.path / study / "metadata.json").write_text(text + "\n", encoding="utf-8")
    keys = among("repertoire_key", (locus["repertoire_key"] for sample in folder.samples for locus in sample.loci))
    left = (
        f"select not_counted_reason, sum(row_count) from row_tallies where {keys} and not {_IS_EXPORTED} group by all"
    )
    if reasons := sorted(folder.db.execute(left).fetchall()):
        listed = "; ".join(f"{count:,} {reason}" for reason, count in reasons)
        folder.notes.append(f"Rows left out, since they do not count and AIRR has no field to say so: {listed}.")
    if missing := Counter(name for sample in folder.samples for name in stand_ins(sample)):
        folder.notes.append(
            f"The standard requires {', '.join(missing)}, which some samples lack, so metadata.json has placeholders. "
            "Before you publish it, give these columns with `airrhouse annotate`."
        )


def _standard_call(call: str, species: str | None) -> str:
    """Return a call in IMGT's spelling, with its ties and alleles and without scores or remarks."""
    spelled = []
    for name in names_in(call):
        gene = resolve_name(name, species).name
        # MiXCR writes *00 for no allele.
        alleles = re.findall(rf"{re.escape(name)}(\*(?!00)\d\w*)", call) if gene else []
        spelled += [(gene or imgt_spelling(name)) + allele for allele in alleles or [""]]
    standard = ",".join(dict.fromkeys(spelled))
    return standard if resolve_call(standard, species).name == resolve_call(call, species).name else call


def _write_sample(folder: Folder, inside: str, sample: Sample, kept: list[str]) -> dict[str, Any]:
    """Write a file for each of the sample's count units, which is nearly always one, and return its Repertoire."""
    keys_by_unit = defaultdict(list)
    for locus in sample.loci:
        keys_by_unit[locus["count_unit"]].append(locus["repertoire_key"])
    names, counting = [], {}
    for unit, keys in keys_by_unit.items():
        query, column = _rearrangements(folder, sample, unit, keys, kept)
        names.append(folder.new_name(sample.sample_id, ".airr.tsv", inside))
        folder.write(sample, names[-1], query)
        counting = {"count_unit": unit, "count_column": column} if len(keys_by_unit) == 1 else {}
    return repertoire(sample, [name.removeprefix(inside) for name in names], counting)


def _marks_of_other_formats(names: list[str], extras: list[str]) -> set[str]:
    """Return the kept columns that would make the file pass for the format that they came from, such as OAS."""
    rivals = [each for each in FORMATS[: FORMATS.index(AIRR)] if each.header_of(names)]
    marks = [mark for each in rivals for mark in each.signature if mark not in AIRR.signature]
    return {name for name in extras if any(map(Header([name]).has, marks))}


def _rearrangements(
    folder: Folder, sample: Sample, unit: str, keys: list[int], kept: list[str]
) -> tuple[str, str | None]:
    """Return the query of one file, and the column that holds its abundance."""
    rows = f"(select * from rearrangements where {among('repertoire_key', keys)} and {_IS_EXPORTED})"
    candidates = {name: f"{name} is not distinct from abundance" for name in _COUNTS}
    if unit == "cells":
        candidates = {"cell_id": "cell_id is not null and abundance = 1"} | candidates
    extras = [name for name in kept if name not in (*FIELDS, *_REQUIRED)]
    [(files, are_ids_unique, is_abundance, is_filled)] = folder.db.execute(f"""
        select count(distinct load_id), count(distinct sequence_id) = count(*),
            [{", ".join(f"bool_and({test} or not is_counted)" for test in candidates.values())}],
            [{", ".join(f"count({identifier(name)}) > 0" for name in extras)}]
        from {rows}""").fetchall()
    column = next(itertools.compress(candidates, is_abundance), None)
    counts = {name: name for name in _COUNTS}
    if column is None and unit != "rows":
        # The count came from a column that is not stored under a name of its own, or from the sequence ids.
        column = "umi_count" if unit in ("umis", "templates") else "duplicate_count"
        counts[column] = "abundance"

    def local(name: str) -> str:
        # Two files can use one id for different cells or clones.
        return f"load_id || '_' || {name}" if files > 1 else name

    order = "load_id, source_row, repertoire_key"
    cells = {
        "sequence_id": "sequence_id"
        if are_ids_unique
        else f"concat(sequence_id || '_', row_number() over (order by {order}))",
        "repertoire_id": literal(sample.sample_id),
        "productive": "if(productive, 'T', 'F')",
        "locus": f"nullif(locus, {literal(UNKNOWN_LOCUS)})",
        **{f"{segment}_call": f"{segment}_spelled" for segment in "vdj"},
        "c_call": r"regexp_replace(c_call, '\*00|\([\d.,E-]+\)', '', 'g')",
        **{name: name for name in ("junction", "junction_aa", "v_identity")},
        **counts,
        **{name: local(name) for name in ("cell_id", "clone_id")},
        **{name: name if name in kept else "null" for name in _REQUIRED},
        **{name: identifier(name) for name in itertools.compress(extras, is_filled)},
    }
    marks = _marks_of_other_formats(list(cells), extras)
    cells = {f"source_{name}" if name in marks else name: cell for name, cell in cells.items()}
    selected = ", ".join(f"{cell} as {identifier(name)}" for name, cell in cells.items())
    joins = " ".join(spelling_join(segment, sample) for segment in "vdj")
    return f"select {selected} from {rows} {joins} order by {order}", None if unit == "rows" else column
