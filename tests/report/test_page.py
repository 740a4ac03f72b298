import io
import json
import shutil

import pandas as pd
import pytest
from matplotlib import rc_context
from pages import VERDICT_LABELS, answered_claims, answered_in
from playwright.sync_api import sync_playwright
from studies import require_tool

from beliefprobe.experiments.detector import report as detector
from beliefprobe.experiments.probing import report as probing
from beliefprobe.experiments.probing.figures import draw
from beliefprobe.report.figures.style import STYLE
from beliefprobe.report.page import render


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_is_offline_quiet_and_shows_text_as_text(complete, width):
    require_tool(chromium := shutil.which("chromium"), "needs Chromium: run .ci/system-packages")
    address, faults, requests = (complete.results / "report.html").as_uri(), [], []
    with sync_playwright() as browsers:
        page = browsers.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert "<script>x()</script>" in page.inner_text(".trace")
        assert page.evaluate("document.scripts.length") == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        view = page.locator("canvas").first
        before = view.evaluate("canvas => canvas.toDataURL()")
        view.press("ArrowLeft")
        assert view.evaluate("canvas => canvas.toDataURL()") != before
    assert faults == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_snakemakes_own_report_holds_the_page_and_the_tables(complete, tmp_path):
    study = complete.copy(tmp_path / "study")
    study.run("--report", "own.html")
    assert all(
        name in (study.folder / "own.html").read_text() for name in ("claims.csv", "report.html")
    )


def test_the_page_the_claims_and_each_detectors_card_give_one_verdict(complete):
    assert answered_in(complete) >= {"A3.signal", "B13.detector", "B13.second_detector"}
    verdicts = complete.table("claims").set_index(["dataset", "claim"]).verdict
    cards = {
        ("claims", "B13.detector"): "claims/detector",
        ("sums", "B13.detector"): "sums/detector",
        ("sums", "B13.second_detector"): "sums/detector_after",
    }
    for claim, folder in cards.items():
        card = json.loads((complete.results / "tiny" / folder / "detector.json").read_text())
        assert card["verdict"] == verdicts[claim]


@pytest.fixture
def tables(complete):
    found = {path.stem: pd.read_csv(path) for path in (complete.results / "tables").glob("*.csv")}
    return found | {
        "claims": found["claims"].fillna({"note": ""}),
        "sentences": found["sentences"][:0],
    }


def page_of(tables):
    sections = [(["datasets"], probing), (["detector"], detector)]
    about = {"models": {}, "datasets": {}, "probes": {}, "seed": 0}
    return render(tables, {}, sections, ["logistic"], about)


@pytest.mark.parametrize("verdict", VERDICT_LABELS)
def test_an_answer_follows_its_claim_whatever_the_estimates_say(tables, verdict):
    claims = tables["claims"]
    claims["verdict"] = claims.verdict.where(claims.verdict == "not_run", verdict)
    assert len(answered_claims(page_of(tables), claims)) == 6


def test_the_names_of_sources_stay_text_on_the_page_and_in_the_figure(tables):
    names = ["<img src=x onerror=y()>", "$\\bad{$"]
    rows = tables["summary"].query("dataset == 'claims' and subset == 'all'")
    tables["by_source"] = pd.concat([rows.assign(source=name) for name in names], ignore_index=True)
    page = page_of(tables)
    assert "within &lt;img src=x onerror=y()&gt;" in page
    assert "<img src=x" not in page
    with rc_context(STYLE):
        figure = next(drawing for drawing in draw(tables) if drawing.name == "sources").figure
        figure.savefig(io.BytesIO())
    assert {label.get_text() for label in figure.axes[0].get_yticklabels()} == set(names)
