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
        """Returns the change in accuracy."""
        return _change(self.before.correct, self.after.correct, self.after.group)

    def intact_change(self) -> PairedChange:
        """Returns it with no change counted where a text is refused, degenerate or cut off."""
        intact = self.before.intact & self.after.intact
        after = self.after.correct.where(intact, self.before.correct)
        return _change(self.before.correct, after, self.after.group)

    def excess_over(self, control: "Contrast") -> PairedChange:
        """Returns how far the change exceeds a control's.

        Each problem counts by the sign of its excess, which can be two in a swing.
        """
        excess = self._gains() - control._gains()
        return _change(excess < 0, excess > 0, self.after.group)

    def _gains(self) -> pd.Series:
        return self.after.correct.astype(int) - self.before.correct.astype(int)


def _change(before: pd.Series, after: pd.Series, groups: pd.Series) -> PairedChange:
    return PairedChange.of(before.to_numpy(), after.to_numpy(), groups.to_numpy())


def judge(contrasts: Sequence[Contrast], margin: float) -> pd.DataFrame:
    """Returns a row for each contrast, with Holm's correction over all that are not controls."""
    table = pd.DataFrame([_describe(contrast, margin) for contrast in contrasts])
    tested = np.array([not contrast.is_control for contrast in contrasts])
    table = table.assign(p_holm=np.nan, p_controls=np.nan, verdict="measured")
    table.loc[tested, "p_holm"] = holm(table.p_value[tested])
    all_controls = [contrast for contrast in contrasts if contrast.is_control]
    for index in np.flatnonzero(tested).tolist():
        contrast, sign = contrasts[index], np.sign(table.delta[index])
        controls = [control for control in all_controls if control.setting == contrast.setting]
        p_values = [_p_towards(contrast.excess_over(control), sign) for control in controls]
        table.loc[index, "p_controls"] = max(p_values, default=1.0)
        table.loc[index, "verdict"] = _verdict(table.iloc[index], contrast, controls, margin)
    return table


def _p_towards(change: PairedChange, sign: float) -> float:
    """Returns the change's p-value if it has this sign, and otherwise 1."""
    return change.p_value if change.value * sign > 0 else 1.0


def _verdict(row: Any, contrast: Contrast, controls: Sequence[Contrast], margin: float) -> str:
    if row.p_holm >= SIGNIFICANCE:
        within = -margin < row.delta_low and row.delta_high < margin
        return "no_effect" if within else "inconclusive"
    if row.p_controls >= SIGNIFICANCE:
        alike = any(_p_towards(control.change(), row.delta) < SIGNIFICANCE for control in controls)
        return "explained_by_control" if alike else "inconclusive"
    among_intact = _p_towards(contrast.intact_change(), row.delta) < SIGNIFICANCE
    return "effect" if among_intact else "broken_text"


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
