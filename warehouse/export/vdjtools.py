"""Samples as VDJtools tables, with the metadata.txt that immunarch looks for beside them."""

import csv

from airrhouse.loaders.genes import resolve_call
from airrhouse.warehouse.export.samples import Folder, spelling_join
from airrhouse.warehouse.storage.statements import literal

_SHEET = "metadata.txt"


def write_samples(folder: Folder) -> None:
    folder.respell_calls(lambda call, species: resolve_call(call, species).name)
    folder.new_name("metadata", ".txt")
    folder.new_name("samples", ".txt")
    has_studies = len({sample.study_id for sample in folder.samples}) > 1
    sheet = []
    for sample in folder.each_sample():
        # Other tools ignore the locus column, so each locus has a file. It places the rows that have no genes.
        loci = [locus for locus in sample.loci if locus["clone_count"]]
        for locus in loci:
            parts = [sample.study_id] * has_studies + [sample.sample_id] + [locus["locus"]] * (len(loci) > 1)
            # immunarch takes a sample's name from its file's, less whatever looks like an ending.
            name = folder.new_name("_".join(parts).replace(".", "_"), ".txt")
            query = f"""
                select
                    sum(abundance) as count, sum(abundance) / {locus["abundance"]} as freq,
                    coalesce(junction, '.') as cdr3nt, junction_aa as cdr3aa,
                    coalesce(v_gene, '.') as v, coalesce(d_spelled, '.') as d, coalesce(j_gene, '.') as j,
                    -1 as "VEnd", -1 as "DStart", -1 as "DEnd", -1 as "JStart",
                    {literal(locus["locus"])} as locus
                from (
                    select abundance, junction, junction_aa, v_gene, d_call, j_gene from rearrangements
                    where repertoire_key = {locus["repertoire_key"]} and is_counted)
                {spelling_join("d", sample)}
                group by junction, junction_aa, v_gene, d_spelled, j_gene
                order by count desc, cdr3aa, cdr3nt, v, d, j"""
            folder.write(sample, name, query)
            ids = {key: getattr(sample, key) for key in ("study_id", "sample_id", "subject_id", "species")}
            # Rows that were counted one each are added up here, and must not be counted so again.
            unit = None if locus["count_unit"] == "rows" else locus["count_unit"]
            own = {"Sample": name.removesuffix(".txt"), "file": name, **ids, "count_unit": unit}
            sheet.append(own | {key: text for key, text in sample.metadata.items() if key.lower() != "sample"})
    with (folder.path / _SHEET).open("w", encoding="utf-8", newline="") as file:
        names = list(dict.fromkeys(name for row in sheet for name in row))
        writer = csv.DictWriter(file, names, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(sheet)
    folder.notes.append("The tables hold the rows that count, added up by junction and genes.")
