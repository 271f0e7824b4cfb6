"""A sample's metadata as an AIRR Repertoire, in version 2.0 of the standard."""

from typing import Any

from airrhouse.loaders.genes import HUMAN, MOUSE
from airrhouse.warehouse.export.samples import Sample

PLACEHOLDERS = "A field that the standard requires and the warehouse did not know has a placeholder."
# Each section's required fields that may be null: those that are text, ontology terms, and of other types.
_FIELDS = {
    "study": ("study_title inclusion_exclusion_criteria grants", "study_type", "pub_ids keywords_study"),
    "subject": ("age_event ethnicity race strain_name linked_subjects link_type", "ancestry_population", "age"),
    "sample": (
        "sample_type anatomic_site disease_state_sample biomaterial_provider tissue_processing cell_phenotype "
        "cell_quality cell_isolation cell_processing_protocol template_quality library_generation_protocol "
        "library_generation_kit_version sequencing_run_id sequencing_platform sequencing_facility "
        "sequencing_run_date sequencing_kit sample_processing_id",
        "tissue cell_subset",
        "collection_time_point_relative single_cell cell_number cells_per_reaction cell_storage template_amount "
        "total_reads_passing_qc_filter",
    ),
    "data_processing": (
        "software_versions paired_reads_assembly quality_thresholds primer_match_cutoffs collapsing_method "
        "data_processing_protocols germline_database",
        "",
        "data_processing_id",
    ),
}
_SEQUENCING_FILES = (
    "sequencing_data_id file_type filename read_direction read_length paired_filename paired_read_direction "
    "paired_read_length"
)
# Fields of a sample that cannot be null, with their allowed values. The first is the placeholder.
CHOICES = {
    "template_class": "RNA DNA",
    "library_generation_method": "other PCR RT(RHP)+PCR RT(oligo-dT)+PCR RT(oligo-dT)+TS+PCR RT(oligo-dT)+TS(UMI)+PCR "
    "RT(specific)+PCR RT(specific)+TS+PCR RT(specific)+TS(UMI)+PCR RT(specific+UMI)+PCR RT(specific+UMI)+TS+PCR "
    "RT(specific)+TS",
    "complete_sequences": "partial complete complete+untemplated mixed",
    "physical_linkage": "none hetero_head-head hetero_tail-head hetero_prelinked",
}
SEXES = ("male", "female", "pooled", "hermaphrodite", "intersex")
_SPECIES = {HUMAN: ("NCBITAXON:9606", "Homo sapiens"), MOUSE: ("NCBITAXON:10090", "Mus musculus")}
_RESERVED = {*_FIELDS, *CHOICES, "synthetic", "repertoire_id", "repertoire_type"}


def stand_ins(sample: Sample) -> list[str]:
    """Return the fields that get a placeholder."""
    return [name for name, allowed in CHOICES.items() if sample.metadata.get(name) not in allowed.split()]


def repertoire(sample: Sample, files: list[str], counting: dict[str, str | None]) -> dict[str, Any]:
    """Metadata goes into the standard's field of the same name where it fits, and otherwise beside the sections."""
    rest, sections = dict(sample.metadata), {}
    for section, (texts, terms, others) in _FIELDS.items():
        fields: dict[str, Any] = {name: rest.pop(name, None) for name in texts.split()}
        fields |= {name: {"id": None, "label": rest.pop(name)} if name in rest else None for name in terms.split()}
        sections[section] = fields | dict.fromkeys(others.split())
    taxon, species = _SPECIES.get(sample.species or "", (None, sample.species))
    sections["study"] |= {"study_id": sample.study_id, "contributors": []}
    sections["subject"] |= {
        "subject_id": sample.subject_id,
        "synthetic": rest.get("synthetic") in ("true", "false") and rest.pop("synthetic") == "true",
        "species": {"id": taxon, "label": species},
        "sex": rest.pop("sex") if rest.get("sex") in SEXES else None,
        "diagnosis": [],
    }
    unknown = stand_ins(sample)
    sections["sample"] |= {
        "sample_id": rest.pop("biosample_id", sample.sample_id),
        **{name: allowed.split()[0] if name in unknown else rest.pop(name) for name, allowed in CHOICES.items()},
        "pcr_target": [],
        "sequencing_files": dict.fromkeys(_SEQUENCING_FILES.split()),
    }
    sections["data_processing"] |= {"primary_annotation": True, "data_processing_files": files, **counting}
    rest.pop("primary_annotation", None)
    return {
        "repertoire_id": sample.sample_id,
        **{name: fields if name in ("study", "subject") else [fields] for name, fields in sections.items()},
        **{f"sheet_{name}" if name in _RESERVED else name: text for name, text in rest.items()},
    }
