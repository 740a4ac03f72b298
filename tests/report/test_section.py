"""A section that the report has never heard of gets all its parts on the page."""

from types import SimpleNamespace

import pandas as pd
from pages import answered_claims

from beliefprobe.report.claims.base import Claim
from beliefprobe.report.claims.judge import judge
from beliefprobe.report.claims.thresholds import above
from beliefprobe.report.findings import answer, bracketed
from beliefprobe.report.page import render
from beliefprobe.report.rows import estimate_of
from beliefprobe.report.section import Examples, Section

ABOUT = {"models": {}, "datasets": {}, "probes": {}, "seed": 0}


def gains(tables, probes):
    return above(estimate_of(tables["toy"].iloc[0], "gain"))


def findings(tables, probes):
    yield from answer(tables, "T9.gain", "Does it gain?", lambda row: f"by {bracketed(row)}.")


def page_with(section, models=("small",)):
    row = {"dataset": "toys", "gain": 0.3, "gain_low": 0.2, "gain_high": 0.4, "text": "<b>"}
    tables = {"toy": pd.DataFrame([row | {"model": model} for model in models])}
    claims = [Claim(id=name, says="It gains", rule="", judge=gains) for name in ("T10", "T9.gain")]
    tables["claims"] = judge(tables, [(["toy"], claim) for claim in claims], [])
    page = render(tables, {}, [(["toy"], SimpleNamespace(SECTION=section))], [], ABOUT)
    assert answered_claims(page, tables["claims"]) == {"T9.gain"}
    return page


def test_a_finding_a_table_and_the_claims_in_their_order():
    page = page_with(Section(findings=findings, tables={"Gains": "toy"}))
    assert "Yes: by 0.30 (0.20 to 0.40)." in page
    assert "<h4>Gains</h4>" in page
    assert page.rindex("T9.gain") < page.index("T10")
    assert "Examples" not in page
    assert "<script" not in page


def test_only_a_large_study_gets_the_overview():
    section = Section(findings=findings, overview={"Gain by model": "T9.gain"})
    assert "Gain by model" not in page_with(section, "abc")
    assert '<a href="#d/toys">0.300</a>' in page_with(section, "abcd")


def test_examples_are_escaped_and_their_script_stands_once(tmp_path):
    (tmp_path / "examples.html").write_text("<q>{{ text | brief }}</q>")
    (tmp_path / "script.js").write_text("if (1 < 2) start();")
    examples = Examples(tmp_path, lambda tables: {"text": tables["toy"].text.iloc[0]})
    page = page_with(Section(findings=findings, examples=examples), "ab")
    assert page.count("<q>&lt;b&gt;</q>") == 2
    assert page.count("<script>if (1 < 2) start();</script>") == 1
    assert 'href="#examples"' in page
