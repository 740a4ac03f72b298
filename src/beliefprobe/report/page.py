"""The self-contained page. Every value is escaped, so text from users and models stays text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from types import ModuleType
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from beliefprobe.report.findings import Finding
from beliefprobe.report.rows import Tables, by_model_and_dataset, has_rows
from beliefprobe.report.section import Section
from beliefprobe.stats.verdicts import MAX_P_VALUE, Verdict

PACKAGES = ["beliefprobe", "torch", "transformers", "scikit-learn", "numpy", "snakemake"]
MAX_TEXT_LENGTH = 600
VERDICT_LABELS: dict[Verdict, str] = {
    "supported": "Yes",
    "explained_by_control": "Explained by control",
    "contradicted": "No",
    "inconclusive": "Inconclusive",
    "measured": "Measured",
    "not_run": "Not run",
}
"""How the page writes each verdict, wherever it stands."""


@dataclass
class _Results:
    """All that the page shows of one model on one data set."""

    model: str
    dataset: str
    claims: dict[str, Any]
    headlines: list[Finding] = field(default_factory=list)
    more: list[Finding] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    examples: list[Markup] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.model} on {self.dataset}"

    def add(self, section: Section, tables: Tables, probes: Sequence[str]) -> None:
        findings = list(section.findings(tables, probes))
        self.headlines += findings[: section.headlines]
        self.more += findings[section.headlines :]
        for title, name in section.tables.items():
            if len(rows := tables[name].dropna(axis=1, how="all")):
                self.tables[title] = rows.drop(columns=["model", "dataset"])
        if section.examples and (values := section.examples.values(tables)):
            source = (section.examples.folder / "examples.html").read_text(encoding="utf-8")
            self.examples.append(Markup(_environment().from_string(source).render(values)))


def render(
    tables: Tables,
    figures: Mapping[str, Any],
    experiments: Sequence[tuple[Sequence[str], ModuleType]],
    probes: Sequence[str],
    about: Mapping[str, Any],
) -> str:
    """Returns the page as HTML.

    `tables` includes `claims`. Each experiment is given by the names of the tables that it alone
    makes, and by the module that holds its `SECTION`.
    """
    claims = _in_order_of_papers(tables["claims"])
    sections: list[Section] = [module.SECTION for _, module in experiments]
    studies = []
    for model, dataset, rows in by_model_and_dataset({**tables, "claims": claims}):
        claim_rows = {row["claim"]: row for row in rows["claims"].to_dict("records")}
        results = _Results(model, dataset, claim_rows)
        for (names, _), section in zip(experiments, sections, strict=True):
            if has_rows(rows, names):
                results.add(section, rows, probes)
        studies.append(results)
    overviews = [
        (title, claim, [results for results in studies if claim in results.claims])
        for section in sections
        for title, claim in section.overview.items()
    ]
    template = _environment().get_template("report.html")
    return template.render(
        studies=studies,
        labelled="datasets" in tables,
        overviews=overviews,
        claims=claims[claims.verdict != "not_run"].drop_duplicates("claim").to_dict("records"),
        max_p_value=MAX_P_VALUE,
        figures=figures,
        styles=_assets(sections, "style.css"),
        scripts=_assets(sections, "script.js"),
        about=about,
        packages={name: version(name) for name in PACKAGES},
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("beliefprobe.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "brief": _brief, "verdict_label": VERDICT_LABELS.get}
    return environment


def _in_order_of_papers(claims: pd.DataFrame) -> pd.DataFrame:
    """Sorts by the id up to its dot, with its number read as one, so that 10 follows 9."""

    def padded(claim_id: str) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(3), claim_id.partition(".")[0])

    return claims.sort_values("claim", key=lambda ids: ids.map(padded), kind="stable")


def _assets(sections: Sequence[Section], name: str) -> list[Markup]:
    """Reads the file of this name from every section's templates that have one."""
    files = [section.examples.folder / name for section in sections if section.examples]
    return [Markup(file.read_text(encoding="utf-8")) for file in files if file.exists()]


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        if value.is_integer():
            return f"{value:.0f}"
        return f"{value:.1e}" if abs(value) < 5e-4 else f"{value:.3f}"
    return str(value)


def _brief(value: Any) -> str:
    text, half = _cell(value), MAX_TEXT_LENGTH // 2
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[:half]} […] {text[-half:]}"
