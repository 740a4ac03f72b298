"""The self-contained page. Every value is escaped, so text from users and models stays text."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from types import ModuleType
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from beliefprobe.report.claims.base import Tables
from beliefprobe.report.claims.judge import SIGNAL, applies, by_study
from beliefprobe.report.phrasing import Finding
from beliefprobe.stats.verdicts import MAX_P_VALUE, Verdict

PACKAGES = ["beliefprobe", "torch", "transformers", "scikit-learn", "numpy", "snakemake"]
Sections = Sequence[tuple[Sequence[str], ModuleType]]
"""Each experiment's own tables, and its module under `sections`."""
LONGEST_TEXT = 600
WORDING: dict[Verdict, str] = {
    "supported": "Yes",
    "explained_by_control": "Explained by control",
    "contradicted": "No",
    "inconclusive": "Inconclusive",
    "measured": "Measured",
    "not_run": "Not run",
}
"""How the page writes each verdict, wherever it stands."""


def render(
    tables: Tables,
    figures: Mapping[str, Any],
    sections: Sections,
    probes: Sequence[str],
    about: Mapping[str, Any],
) -> str:
    # By paper and number, so that A10 follows A9.
    order = tables["claims"].claim.str.replace(r"^(\D)(\d\.)", r"\g<1>0\2", regex=True).str[:3]
    tables = {**tables, "claims": tables["claims"].iloc[order.argsort(kind="stable")]}
    environment = Environment(
        loader=PackageLoader("beliefprobe.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "brief": _brief, "wording": WORDING.get}
    studies = [
        {"name": f"{model} on {dataset}", "model": model, "dataset": dataset}
        | _study(own, sections, probes)
        for model, dataset, own in by_study(tables)
    ]
    ran = tables["claims"].query("verdict != 'not_run'")
    return environment.get_template("report.html").render(
        studies=studies,
        labelled="datasets" in tables,
        claims=ran.drop_duplicates("claim").to_dict("records"),
        max_p_value=MAX_P_VALUE,
        figures=figures,
        about=about,
        packages={name: version(name) for name in PACKAGES},
    )


def _study(tables: Tables, sections: Sections, probes: Sequence[str]) -> dict[str, Any]:
    headlines: list[Finding] = []
    more: list[Finding] = []
    shown = {}
    for names, section in sections:
        if applies(tables, names):
            answers = list(section.findings(tables, probes))
            count = getattr(section, "HEADLINES", 0)
            headlines, more = headlines + answers[:count], more + answers[count:]
            for title, name in section.SHOWN.items():
                if len(rows := tables[name].dropna(axis=1, how="all")):
                    shown[title] = rows.drop(columns=["model", "dataset"])

    def records(name: str) -> list[dict]:
        return tables[name].to_dict("records") if name in tables else []

    claims = {row["claim"]: row for row in records("claims")}
    return {
        "signal": claims.get(SIGNAL),
        "headlines": headlines or more,
        "more": more if headlines else [],
        "tables": shown,
        "claims": claims,
        "points": [
            [*(round(row[axis], 2) for axis in "xyz"), row["label"]]
            for row in records("class_view")
        ],
        "sentences": records("sentences"),
        "errors": [row for row in records("confident_errors") if row["method"] == "detector"],
    }


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        if value.is_integer():
            return f"{value:.0f}"
        return f"{value:.1e}" if abs(value) < 5e-4 else f"{value:.3f}"
    return str(value)


def _brief(value: Any) -> str:
    text, half = _cell(value), LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[:half]} […] {text[-half:]}"
