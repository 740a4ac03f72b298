"""What the geometry shows beyond its nulls, for one model on one data set."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from beliefprobe.config.paper import PAPER_K
from beliefprobe.report.findings import Finding, answer, bracketed
from beliefprobe.report.rows import Tables, estimate_of, usable
from beliefprobe.report.section import Section


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields what is found of the signal's dimension, its curvature and the switch of subspace."""
    questions = [
        ("B1.few_suffice", "Do five PLS components suffice?", _few_components),
        ("B4.curved", "Is the PLS subspace curved?", _curved),
        ("A7.dimensions", "Has belief more dimensions than the response?", _dimensions),
        ("A8.switch", "Do states switch subspace as the response starts?", _switch),
    ]
    for claim, question, describe in questions:
        yield from answer(tables, claim, question, partial(describe, tables))


def _rows_used(subset: str, tables: Tables) -> str:
    """Says which rows were used, since curation is the rule for the first paper's measures."""
    if subset == "curated":
        return " This is on curated rows."
    if len(tables["curation"]):
        return " Curation left too few rows, so this is without it."
    return ""


def _few_components(tables: Tables, row: Any) -> str:
    difference = estimate_of(usable(tables["dimension_sweep"], k=PAPER_K).iloc[0], "lead")
    return (
        f"five reach AUC {row.value:.2f} and a tuned full-width probe {row.control:.2f}, a lead of "
        f"{bracketed(difference, '+')}."
    )


def _curved(tables: Tables, row: Any) -> str:
    return (
        f"paths are {row.value:.2f} times the straight distance, and {row.control:.2f} times in a "
        "flat Gaussian."
    )


def _dimensions(tables: Tables, row: Any) -> str:
    tokens = usable(tables["participation"], scaling="raw", label=1, unit="response_token").iloc[0]
    return (
        f"among correct texts the participation ratio is {row.value:.1f} at the prompt's end, "
        f"{row.control:.1f} for response means and {tokens.value:.1f} for single response tokens."
    ) + _rows_used(tokens.subset, tables)


def _switch(tables: Tables, row: Any) -> str:
    rows = usable(tables["switch"], variant="uncentred").set_index("response")
    text = (
        f"the execution basis leads by {row.control:+.2f} before the clearest step, at token "
        f"{rows.token['own']:+.0f} from the response's start, and by {row.value:+.2f} after it."
    )
    if rows.found.get("copied"):
        text += " States switch for a response copied from another problem."
    return text + _rows_used(rows.subset["own"], tables)


SECTION = Section(
    findings=findings,
    tables={
        "Difference of means": "mean_difference",
        "Gain from choosing the layer or k": "gains",
        "Phases of depth": "phases",
        "Geodesic ratio": "curvature",
        "Neighbours in the plane": "neighbours",
        "Participation ratio": "participation",
        "Switch of subspace": "switch",
    },
)
