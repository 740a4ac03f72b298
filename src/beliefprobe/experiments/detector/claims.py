"""Claims about putting the signal to use."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from beliefprobe.report.claims.base import Claim, Evidence, Tables, above, below
from beliefprobe.report.claims.leads import paired_leads, ruled
from beliefprobe.report.claims.tools import collect, interval, no_figure, usable
from beliefprobe.stats.auc import CHANCE, Estimate
from beliefprobe.stats.verdicts import detects

CLAIMS: list[Claim] = []
claim = partial(collect, CLAIMS)
SKIPPED = 0.25


@claim("A10.routing", "Skipping predicted failures saves tokens cheaply", "proposed, not measured")
def _routing(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The share of solved problems lost by skipping the lowest-scored quarter, against the share
    of tokens saved in `control`, which skipping at random would lose. Supported if it is less."""
    if (rows := usable(tables["tokens_saved"], skipped=SKIPPED)).empty:
        return None
    return below(*interval(rows.iloc[0], "lost"), rows.tokens_saved.iloc[0])


@claim(
    "B13.detector",
    "One pass detects errors",
    "AUC 0.80 (GPT-2, TruthfulQA) at under 1 ms a token",
    needs_signal=False,
)
def _detects(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The detector's nested AUC, against chance or the text control that decides in `control`.
    Supported if it beats chance and every text control, and contradicted if chance does as well.
    The detector's card gives the same verdict."""
    return _judge_detector(tables, tables["detector"].query("method == 'detector'"))


@claim(
    "B13.second_detector",
    "So does the detector that reads on the other side of the answer",
    "not in the papers",
    needs_signal=False,
)
def _second_detects(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The same for `detector_before` or `detector_after`, where the model answers."""
    return _judge_detector(tables, tables["detector"].query("method != 'detector'"))


def _judge_detector(tables: Tables, rows: pd.DataFrame) -> Evidence:
    if usable(rows).empty:
        return no_figure(rows)
    auc = interval(rows.iloc[0], "auc")
    tests = usable(tables["detector_comparisons"], method=rows.method.iloc[0])
    leads = {name: Estimate(*lead) for name, lead in paired_leads(tests).items()}
    found = ruled(detects(Estimate(*auc), leads))
    return found.showing(*auc, tests.set_index("against").rival_auc.get(found.against, CHANCE))


@claim("B13.better", "Ours beats the paper's detector", "5-D PLS, nearest centroid")
def _better(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The paired lead in AUC over the nearest centroid in 5-D PLS space, with its layer chosen in
    the training folds. Supported if it is above 0, contradicted if it is below."""
    rows = usable(tables["detector_comparisons"], method="detector", against="pls_centroid")
    if rows.empty:
        return no_figure(tables["detector"])
    return above(*rows[["auc_difference", "low", "high"]].iloc[0])
