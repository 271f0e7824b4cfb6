"""A small cohort with an analysis of every kind, and names that would break a careless page."""

import pandas as pd

from airrhouse.warehouse.options.analyses import analysis_kinds

SAMPLE = "<script>document.title='run'</script>"
COLUMN = 'site "a.b" <i>'
VALUE = "</script><!-- \\ '"
FINGERPRINT = "<img src=x>"


def build(warehouse):
    """Two studies of six subjects, each sampled twice. Cases use IGHV1-3 more, and have a lane to themselves."""
    folder = warehouse.path.with_suffix("")
    planted = {"gene": "IGHV1-3", "fold": 20, "expansion": 30, "batch_effect": 0.5}
    warehouse.simulate(folder, studies=2, subjects=6, repeats=2, depth=400, **planted)
    for number, path in enumerate(sorted(folder.glob("*/samples.*"))):
        sheet = pd.read_csv(path, sep="\t" if path.suffix == ".tsv" else ",")
        sheet["visit"] = sheet.groupby("subject_id").cumcount()
        sheet["flow_cell"] = sheet["group"].map({"case": "A", "control": "B"})
        sheet[COLUMN] = [VALUE, "plain", "plain"] * 4
        if number == 0:
            sheet.loc[0, "sample_id"] = SAMPLE
        sheet.to_csv(path, sep="\t" if path.suffix == ".tsv" else ",", index=False)
    warehouse.ingest(folder)
    warehouse.fingerprint("usage", replicates=2, seed=7, genes="family")
    tested = {"group": "group", "rdi": True, "permutations": 99}
    warehouse.fingerprint(FINGERPRINT, replicates=2, correct="study_id", protect="group", **tested)
    warehouse.project("placed", onto="usage")
    warehouse.trajectory("paths", time="visit", features="j_usage", where="study_id = 'study1'")
    warehouse.profile("curves", alphas="0,1,2,inf", intervals=True)
    warehouse.cluster("tree", alphas="0,1,2", robustness=True)
    warehouse.overlap("shared")
    warehouse.batch("labs", by=["study_id", "flow_cell"], group="group", permutations=99)
    warehouse.meta("pooled", label="group", case="case", control="control", features=["v_usage", "diversity"])
    warehouse.classify("status", label="group", case="case", alphas="0,1,2", permutations=39)
    warehouse.predict("scored", classifier="status")
    assert set(warehouse.sql("select kind from analyses")["kind"]) == set(analysis_kinds())
