"""The specs of the jobs that join tables, judge claims, draw figures and write the page."""

from typing import Any

from beliefprobe.engine.spec import Artifact, Fields, Spec
from beliefprobe.engine.tables import Table

CLAIMS = Table(
    "claims",
    "[claim](claims.md), model and data set",
    {
        "claim": "The claim's id",
        "value": "The estimate that decides it",
        "low": "The lower end of its 95% interval",
        "high": "The upper end",
        "control": "The value that it is compared with",
        "paper_value": "What the paper reports",
        "verdict": "The verdict",
        "p_holm": "The p-value after Holm's correction over one model's and data set's claims",
        "says": "The claim in words",
        "note": "Why it is undecided, or which rows were used",
        "against": "The control that decided it",
    },
)


class Piece(Fields):
    """A stage that saved rows of a table, and whose they are, unless the rows say so."""

    artifact: Artifact
    model: str | None = None
    dataset: str | None = None


class TablesSpec(Spec):
    rule = "tables"

    columns: dict[str, list[str]]
    """By table, as declared."""
    pieces: dict[str, list[Piece]]


class ReportPart(Fields):
    """A module of an experiment, and the tables that only that experiment writes."""

    module: str
    tables: list[str]


class KindOfData(Fields):
    """Labelled and scored data sets each have their own experiments, and so their own claims."""

    datasets: list[str]
    claims: list[ReportPart]


class ClaimsSpec(Spec):
    rule = "claims"

    kinds: list[KindOfData]
    probes: list[str]
    joined: list[Artifact]

    def tables(self) -> list[Table]:
        return [CLAIMS]

    def loaded_modules(self) -> list[str]:
        return [part.module for kind in self.kinds for part in kind.claims]


class FiguresSpec(Spec):
    rule = "figures"

    drawers: list[str]
    """The modules that draw."""
    joined: list[Artifact]

    def loaded_modules(self) -> list[str]:
        return self.drawers


class ReportSpec(Spec):
    rule = "report"

    sections: list[ReportPart]
    probes: list[str]
    about: dict[str, Any]
    templates: list[str]
    """The digest of each, so that editing one writes the page again."""
    joined: list[Artifact]
    claims: Artifact
    figures: Artifact

    def loaded_modules(self) -> list[str]:
        return [section.module for section in self.sections]
