"""The report in a real browser, with no network."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from reports import COLUMN, FINGERPRINT, SAMPLE, VALUE

_MARKS = "svg .role-mark :is(path, line, rect)"


@pytest.fixture
def page():
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no browser: install chromium, or set CHROMIUM to one")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(offline=True)
        page.set_default_timeout(120_000)
        yield page


def colours_of_points(figure):
    points = figure.locator(".mark-symbol.role-mark").last.locator("path")
    return points.evaluate_all("points => points.map(each => each.getAttribute('fill'))")


def test_the_page_draws_offline_recolours_and_shows_names_as_text(page, reported, tmp_path):
    path, complaints, requests = tmp_path / "report.html", [], []
    sections = reported.report(path, title="<b>Flu</b> & co")
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-state=drawn]")

    describe = (
        "(all, marks) => all.map(each => [each.dataset.name, each.dataset.state, !!each.querySelector(marks), "
        "/NaN|undefined/.test(each.innerHTML), each.querySelector('figcaption').textContent.length > 50])"
    )
    figures = page.locator("figure").evaluate_all(describe, _MARKS)
    assert figures == [[name, "drawn", True, False, True] for names in sections["figures"] for name in names]

    pca = page.locator("figure[data-name=pca]").first
    samples = reported.sql("select * from samples order by study_id, sample_id")
    for column in ("group", "visit", COLUMN):
        pca.locator("select").select_option(column)
        expect(pca.locator(".role-legend-title")).to_have_text(column)
        colours = colours_of_points(pca)
        # Two values, two colours, and each sample has its own value's.
        assert len(set(zip(colours, samples[column], strict=True))) == len(set(colours)) == 2
    assert pca.locator(".role-legend-label").all_text_contents() == [VALUE, "plain"]

    at = list(samples["sample_id"]).index(SAMPLE)
    point = pca.locator(".mark-symbol.role-mark").last.locator("path").nth(at)
    point.dispatch_event("pointermove")
    expect(page.locator("#vg-tooltip-element")).to_contain_text(SAMPLE)
    assert page.locator("td", has_text=SAMPLE).count() > 0
    assert page.locator("h2", has_text=FINGERPRINT).count() == 1
    assert page.title() == page.inner_text("h1") == "<b>Flu</b> & co"
    assert (page.locator("script").count(), page.locator("img, b, i").count()) == (3, 0)
    assert (complaints, requests) == ([], [path.as_uri()])
