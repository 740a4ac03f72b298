"""Paired comparisons of arms, and what each one shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.stats.auc import SIGNIFICANCE
from beliefprobe.stats.intervals import columns
from beliefprobe.stats.multiple import holm
from beliefprobe.stats.paired import PairedChange


@dataclass(frozen=True)
class Contrast:
    """Two arms' trials, on the same problems in the same order."""

    before: pd.DataFrame
    after: pd.DataFrame
    setting: Any
    """Equal for a direction and its controls."""
    is_control: bool = False

    def change(self) -> PairedChange:
        return _change(self.before.correct, self.after.correct, self.after.group)

    def intact_change(self) -> PairedChange:
        """A pair with a refused, degenerate or cut-off text counts as unchanged."""
        intact = self.before.intact & self.after.intact
        after = self.after.correct.where(intact, self.before.correct)
        return _change(self.before.correct, after, self.after.group)

    def lead_over(self, control: "Contrast") -> PairedChange:
        """Each problem counts by the sign of its lead, which can be two in a swing."""
        own, other = (
            c.after.correct.astype(int) - c.before.correct.astype(int) for c in (self, control)
        )
        return _change(own < other, own > other, self.after.group)


def _change(before: pd.Series, after: pd.Series, groups: pd.Series) -> PairedChange:
    return PairedChange.of(before.to_numpy(), after.to_numpy(), groups.to_numpy())


def judge(contrasts: Sequence[Contrast], margin: float) -> pd.DataFrame:
    """A row for each. Holm's correction runs over all that are not controls."""
    table = pd.DataFrame([_describe(each, margin) for each in contrasts])
    tested = np.array([not each.is_control for each in contrasts])
    table = table.assign(p_holm=np.nan, p_controls=np.nan, verdict="measured")
    table.loc[tested, "p_holm"] = holm(table.p_value[tested])
    for index in np.flatnonzero(tested).tolist():
        own, sign = contrasts[index], np.sign(table.delta[index])
        controls = [each for each in contrasts if each.is_control and each.setting == own.setting]
        p_controls = max((_p_towards(own.lead_over(each), sign) for each in controls), default=1.0)
        table.loc[index, "p_controls"] = p_controls
        table.loc[index, "verdict"] = _verdict(table.iloc[index], own, controls, margin)
    return table


def _p_towards(change: PairedChange, sign: float) -> float:
    return change.p_value if change.value * sign > 0 else 1.0


def _verdict(row: Any, own: Contrast, controls: Sequence[Contrast], margin: float) -> str:
    if row.p_holm >= SIGNIFICANCE:
        within = -margin < row.delta_low and row.delta_high < margin
        return "no_effect" if within else "inconclusive"
    if row.p_controls >= SIGNIFICANCE:
        alike = any(_p_towards(each.change(), row.delta) < SIGNIFICANCE for each in controls)
        return "explained_by_control" if alike else "inconclusive"
    return "effect" if _p_towards(own.intact_change(), row.delta) < SIGNIFICANCE else "broken_text"


def _describe(contrast: Contrast, margin: float) -> Mapping[str, Any]:
    before, after, change = contrast.before, contrast.after, contrast.change()
    return {
        "n": len(after),
        "belief_before": before.belief.mean(),
        "belief_after": after.belief.mean(),
        "later_belief_before": before.later_belief.mean(),
        "later_belief_after": after.later_belief.mean(),
        "accuracy_before": before.correct.mean(),
        "accuracy_after": after.correct.mean(),
        **columns("delta", change.interval()),
        "p_value": change.p_value,
        "p_equivalence": change.p_equivalence(margin),
        "detectable": change.detectable(),
        "gained": (after.correct & ~before.correct).sum(),
        "lost": (before.correct & ~after.correct).sum(),
        "texts_changed": (before.answer != after.answer).mean(),
        "refusals": after.refusal.sum(),
        "degenerate": after.degenerate.sum(),
        "cut_off": after.cut_off.sum(),
        "delta_intact": contrast.intact_change().value,
    }
