"""The two papers' opposite claims about steering."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from beliefprobe.report.claims.base import Claim, Evidence, Tables
from beliefprobe.report.claims.tools import collect, no_figure, usable
from beliefprobe.stats.verdicts import Verdict

CLAIMS: list[Claim] = []
claim = partial(collect, CLAIMS)
IF_IT_ACTS: dict[str, Verdict] = {
    "effect": "supported",
    "no_effect": "contradicted",
    "explained_by_control": "explained_by_control",
    "broken_text": "explained_by_control",
}
IF_IT_IS_INERT: dict[str, Verdict] = {"effect": "contradicted", "no_effect": "supported"}


def first_arm(arms: pd.DataFrame, verdicts: dict[str, Verdict]) -> Evidence:
    """The first direction, beside the control that moves accuracy most."""
    row, controls = arms.iloc[0], arms.delta[arms.control > 0]
    verdict = verdicts.get(row.verdict, "inconclusive")
    note = f"{row.direction}: {row.verdict.replace('_', ' ')}"
    control = controls[controls.abs().idxmax()]
    return Evidence(verdict, row.delta, row.delta_low, row.delta_high, control, note=note)


def flipped_arms(tables: Tables, start: str) -> pd.DataFrame:
    """The arms that flip the belief in one class, at the first token scope."""
    arms = usable(tables["steering"], protocol="flip", start_class=start)
    return arms[arms.tokens == arms.tokens.iloc[0]] if len(arms) else arms


def strongest_arms(tables: Tables) -> pd.DataFrame:
    """The swings from one end of the curve to the other, or else the strongest dose."""
    if len(swings := tables["steering_swing"]):
        return swings
    if (doses := usable(tables["steering"], protocol="dose")).empty:
        return doses
    return doses[doses.alpha == doses.alpha[doses.alpha.abs().idxmax()]].assign(alpha_before=0.0)


def _flip(tables: Tables, start: str) -> Evidence:
    arms = flipped_arms(tables, start)
    return first_arm(arms, IF_IT_IS_INERT) if len(arms) else no_figure(tables["steering"])


@claim(
    "A6.inert_up",
    "Raising belief does not make wrong answers right",
    "belief +0.79 to +0.93, accuracy fixed at 8-13% (the first paper's models and problems)",
)
def _up(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The change in accuracy under the first direction and token scope, beside the largest under
    a control. Supported if steering's verdict is `no_effect`, contradicted if it is `effect`."""
    return _flip(tables, "wrong")


@claim(
    "A6.inert_down",
    "Lowering belief does not make right answers wrong",
    "belief -0.78 to -0.89, accuracy fixed at 89-93% (the first paper's models and problems)",
)
def _down(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """As `A6.inert_up`, on the problems that were solved."""
    return _flip(tables, "correct")


@claim(
    "B6.causal",
    "Steering along the direction moves accuracy",
    "10.9 points against 1.7 for controls (Qwen2-7B-Instruct, TruthfulQA)",
    needs_signal=False,
)
def _causal(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The change in accuracy from the lowest strength to the highest, or from none to the strongest
    if all have one sign, beside the largest under a control. Supported if accuracy rises with the
    strength and steering's verdict is `effect`; contradicted for such a fall or for `no_effect`;
    explained by the control if controls do as much or only broken text does."""
    if (arms := strongest_arms(tables)).empty:
        return no_figure(tables["steering"])
    falls = arms.delta.iloc[0] * arms.alpha.iloc[0] < 0
    backwards: dict[str, Verdict] = {"effect": "contradicted"} if falls else {}
    return first_arm(arms, IF_IT_ACTS | backwards)
