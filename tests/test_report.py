"""What the report says, and the figures that `plot` saves."""

import html
import itertools
import json
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reports import COLUMN, FINGERPRINT, SAMPLE, VALUE
from scipy.stats import false_discovery_control
from size_tables import load_sizes
from support import query, row, run, write_table
from usage_tables import load_usage, people

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.report.colouring import MOST_LEVELS, Colouring
from airrhouse.warehouse.report.page import parts_of
from airrhouse.warehouse.report.words import p_value, percent


def said(warehouse, *names):
    """Return each section's sentences, without drawing anything."""
    with warehouse.store.read() as db:
        return pd.DataFrame(part.record() for part in parts_of(db, names)).set_index("section").fillna("")


def opening(path):
    """Return the text of the page's first section."""
    section = re.search(r'<section id="findings">(.*?)</section>', Path(path).read_text(), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", section)).split())


def clones(sample, sizes, **more):
    return [row(f"CASS{'ACDEFGHIKL'[at]}F", size, sample_id=sample, **more) for at, size in enumerate(sizes)]


def test_findings_are_the_hand_calculations(warehouse):
    rows = clones("a", [1, 1, 1, 1]) + clones("b", [30, 10])
    warehouse.ingest(pd.DataFrame(rows), study="s")
    warehouse.profile("p", alphas="0,2", observed=True)
    warehouse.overlap("o")
    text = said(warehouse)
    assert "2 samples from 2 subjects in 1 study. A sample has 2 to 4 clones" in text["findings"]["Cohort"]
    # Simpson's diversity of b is 1 / (0.75² + 0.25²).
    assert "is 2 to 4 at order 0 (richness) and 1.6 to 4 at order 2 (Simpson)" in text["findings"]["p"]
    assert "not brought to one depth, and theirs is 4 to 40" in text["cautions"]["p"]
    assert "between s/a and s/b: 2 clones, or 100% of the smaller" in text["findings"]["o"]


@pytest.mark.long
def test_the_cohort_counts_a_donor_once_and_opens_with_its_quality(warehouse):
    load_usage(warehouse, people(2), "s", donor_id=["x", "y"])
    load_usage(warehouse, people(3, 1) // [[1], [1], [40]], "t", donor_id=["x", "z", "w"])
    warehouse.fingerprint("f", replicates=1)
    warehouse.report("report.html")
    text = opening("report.html")
    assert "5 samples from 4 subjects in 2 studies" in text
    assert "Read with care Cohort Under a tenth of its study's median clones (1 sample of t)." in text
    assert "It leaves out 1 selected sample." in text
    assert re.search(r"<td>S02</td><td>it has under a tenth of the median", Path("report.html").read_text())


def test_findings_and_methods_follow_what_is_stored(reported):
    text = said(reported)
    findings, methods = text["findings"], text["methods"]
    ((share,),) = query(
        reported,
        "select sum(explained_variance_ratio) from fingerprint_components where analysis = 'usage' and component < 3",
    )
    ((depth,),) = query(reported, "select min(clone_count) from clone_counts")
    assert f"24 samples at {depth} clones each, the first two components hold {share:.0%}" in findings["usage"]
    assert "samples of the same group are closer than others" in findings[FINGERPRINT]
    assert "There is a batch effect of study_id on V-J usage" in findings["labs"]
    assert "(case against control) with a balanced accuracy of 100%" in findings["status"]
    assert "That is better than chance" in findings["status"]

    for phrase in ("seed 7", "24 samples", f"{depth} clones were drawn without replacement, 2 times", "by family"):
        assert phrase in methods["usage"]
    for phrase in ("study_id was removed with a linear model that kept group", "99 permutations", "whole subjects"):
        assert phrase in methods[FINGERPRINT]
    assert "12 samples, selected by “study_id = 'study1'”" in methods["paths"]
    assert "orders 0, 1, 2 and infinity, after exact rarefaction" in methods["curves"]
    effects = reported.sql("select p_value, q_value from meta_effects")
    assert f"q-values were computed over all {len(effects)} features" in methods["pooled"]
    assert effects["q_value"].tolist() == pytest.approx(false_discovery_control(effects["p_value"]))


def test_the_methods_say_how_a_paired_label_was_shuffled(warehouse):
    load_usage(warehouse, people(8), subject_id=np.repeat(list("abcd"), 2), visit=["pre", "post"] * 4)
    warehouse.fingerprint("f", group="visit", permutations=20, replicates=1)
    text = said(warehouse).loc["f"]
    assert "or the samples of a subject that was in several groups" in text["methods"]
    assert "are not clearly closer" in text["findings"]
    assert "p cannot fall much below 0.062" in text["cautions"]


def test_a_caution_reaches_the_report_whatever_its_words(warehouse):
    # Every clone is seen once or twice, so singletons are missing only from what --rows lets through.
    load_sizes(warehouse, [[1] * 60 + [2] * 50, [1] * 60 + [2] * 49])
    warehouse.profile("whole", alphas="0")
    warehouse.profile("filtered", alphas="0", rows="abundance > 1")
    cautions = said(warehouse)["cautions"].fillna("")
    assert "seen once in 1 of the samples, such as s/S00" in cautions["filtered"]
    assert not cautions["whole"]


def test_stale_and_confounded_results_open_the_page(reported):
    reported.annotate(write_table(Path("ages.tsv"), [{"study_id": "study1", "sample_id": "S02_1", "age": 99}]))
    result = run("report", "--output", "report.html", "--analysis", "labs")
    warnings, _, findings = opening("report.html").partition(" Cohort ")
    assert "Read with care labs It is stale" in warnings
    assert (
        "flow_cell on V-J usage, diversity and CDR3 length is confounded: it cannot be told apart from group"
        in warnings
    )
    assert "The effect of group on V-J usage, diversity and CDR3 length is confounded" in findings
    assert "Samples differ by group" not in findings
    assert ("stale" in result.stderr, "confounded" in result.stderr, result.exit_code) == (True, True, 0)
    assert "Stale" in reported.plot("labs").to_dict(validate=False)["title"]["subtitle"][0]


def test_an_analysis_that_has_lost_samples_shows_no_numbers(reported):
    reported.remove(where="sample_id <> 'S02_2' or study_id <> 'study1'")
    findings = said(reported)["findings"].drop("Cohort")
    assert set(findings) == {
        f"It has lost {total - 1} of its {total} samples, so it is not shown." for total in (12, 24)
    }
    assert reported.report("report.html")["figures"].iloc[1:].map(len).sum() == 0
    with pytest.raises(AirrhouseError, match="airrhouse refresh"):
        reported.plot("tree")


def test_pools_are_not_taken_for_lost_samples(warehouse):
    load_usage(warehouse, people(6), subject_id=list("aabbcc"), lane=list("xyxxyy"))
    chart = warehouse.fingerprint("f", pool="subject_id", replicates=1).plot(color="lane")
    assert "Among 3 samples" in said(warehouse)["findings"]["f"]
    # The first pool spans two lanes, so it has the colour of neither.
    assert chart.to_dict(validate=False)["layer"][0]["encoding"]["color"]["scale"]["domain"] == ["x", "y", "(no value)"]


def test_figures_save_in_each_format_with_names_as_text(reported):
    assert run("plot", "shared", "--output", "pairs.svg", "--color", COLUMN).exit_code == 0
    texts = [each.text for each in ET.parse("pairs.svg").findall(".//{*}text")]
    assert {COLUMN, VALUE, "study2/S01_1"} <= set(texts)
    assert any(each.startswith(f"study1/{SAMPLE[:12]}") for each in filter(None, texts))
    assert "<script" not in Path("pairs.svg").read_text()
    for name, start in (("a.pdf", b"%PDF-"), ("a.PNG", b"\x89PNG")):
        reported.plot("usage", name, figure="variance")
        assert Path(name).read_bytes().startswith(start)


def test_a_result_draws_itself_until_it_is_replaced(warehouse):
    load_usage(warehouse, people(3))
    result = warehouse.fingerprint("f", replicates=1)
    result.plot("f.svg").to_dict(validate=True)
    points = ET.parse("f.svg").find(".//{*}g[@class='mark-symbol role-mark layer_0_marks']")
    places = [float(re.match(r"translate\(([^,]+)", each.get("transform"))[1]) for each in points]
    assert np.corrcoef(places, result["pc1"])[0, 1] == pytest.approx(1)
    warehouse.fingerprint("f", seed=1)
    with pytest.raises(AirrhouseError, match="has been run again"):
        result.plot()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plot usag --output a.svg", "usage"),
        ("plot usage --output a.jpg", ".svg, .pdf, .png"),
        ("plot usage --output a.svg --figure pie", "pca, loadings, variance"),
        ("plot usage --output a.svg --color sexx", '"sex"'),
        ("plot usage --output a.svg --figure variance --color sex", "Omit --color"),
        ("report --output a.pdf", ".html"),
        ("report --output a.html --analysis nothing", "no analysis"),
        ("report --output nowhere/a.html", "Cannot write"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(reported, arguments, message):
    result = run(*arguments.split())
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert not list(Path().glob("*a.*"))


@pytest.mark.parametrize("command", ["report --output {}.html", "plot f --output {}.svg"])
def test_nothing_overwrites_the_warehouse_or_a_source(warehouse, command):
    source = write_table(Path("s/a.tsv"), [row()])
    warehouse.ingest(source)
    before, ending = (warehouse.path.read_bytes(), source.read_bytes()), Path(command).suffix
    Path(f"soft{ending}").symlink_to(warehouse.path)
    Path(f"hard{ending}").hardlink_to(warehouse.path)
    Path(f"source{ending}").symlink_to(source)
    for name in ("soft", "hard", "source"):
        assert "Choose another name" in run(*command.format(name).split()).stderr
    assert "it is the warehouse" in run(*command.split()[:-1], warehouse.path).stderr
    assert (warehouse.path.read_bytes(), source.read_bytes()) == before


@pytest.mark.long
def test_a_thousand_samples_stay_small_and_keep_their_one_shared_clone(warehouse):
    names = ["".join(letters) for letters in itertools.product("ACDEFGHIKL", repeat=3)]
    rows = [row(f"CASS{name}F", 2, sample_id=name) for name in names]
    rows += [row("CASSF", sample_id=name) for name in ("AAC", "LLK")]
    warehouse.ingest(pd.DataFrame(rows), study="s")
    chart = warehouse.overlap("o").plot()
    warehouse.report("report.html")
    assert Path("report.html").stat().st_size < 3e6
    cells = np.array([each["value"] for each in json.loads(chart.hconcat[1].data["values"])], float)
    # Each of the two has two clones, and shares one.
    assert (cells.shape, np.nanmax(cells)) == ((100, 100), 0.5)


def test_an_empty_warehouse_has_a_report(warehouse):
    warehouse.report("report.html")
    assert "There are no samples. No analysis is stored yet." in opening("report.html")


def test_no_two_levels_share_a_colour():
    colouring = Colouring("site", pd.Series([f"site {at}" for at in range(MOST_LEVELS + 5)] + [None]))
    scale = colouring.channels()["color"].to_dict()["scale"]
    assert scale["domain"][-2:] == ["(5 more)", "(no value)"]
    assert len(set(scale["range"])) == MOST_LEVELS + 2


@given(st.floats(0, 1) | st.floats(0.0499, 0.04999) | st.floats(0.05001, 0.0501))
def test_rounding_never_claims_all_nothing_or_the_other_side_of_significance(value):
    if 0 < value < 1 - 1e-9:
        assert percent(value) not in ("0%", "0.0%", "100%", "100.0%")
    assert (float(p_value(value).removeprefix("p = ")) < 0.05) == (value < 0.05)
