"""The tables of what each arm did to the answers, which erasure has too."""

from typing import NamedTuple

from beliefprobe.engine.tables import STATUS, Table, with_interval

_PROTOCOL = {"protocol": "`baseline`, which changes nothing; `flip` or `dose`; or `erase`"}
_ARM = {
    "direction": "The direction that is added or erased",
    "control": "Which of its kind a control direction is, from 1; 0 for any other",
    "layer": "The layer that most folds change",
    "tokens": "The tokens that are changed",
}
_START_CLASS = {"start_class": "The problems answered: those that were `wrong`, `correct` or `all`"}
_CHANGE = {
    "alpha": "The strength, in 5% of the mean activation norm, as a mean over the folds",
    "n": "The number of problems",
    "belief_before": "The mean belief at the changed layer and the last prompt token, at baseline",
    "belief_after": "The same under this arm",
    "accuracy_before": "The share of right answers at baseline",
    "accuracy_after": "The same under this arm",
    **with_interval("delta", "The change in accuracy"),
    "p_value": "Its p-value, from an exact sign-flip test by group",
    "verdict": "[What the change shows](steering.md); `measured` for the baseline and controls",
    "fold_layers": "The layer of each fold",
}
_DETAIL = {
    "later_belief_before": "The mean belief at a later layer, before",
    "later_belief_after": "The same after, less the shift that the skip connection carries",
    "p_equivalence": "The p-value against a change of at least `margin` either way",
    "detectable": "The smallest change that the test would find four times in five",
    "gained": "Wrong answers that became right",
    "lost": "Right answers that became wrong",
    "texts_changed": "The share of answers whose text changed",
    "refusals": "Refusals under this arm",
    "degenerate": "Blank or looping answers under this arm, which count as wrong",
    "cut_off": "Answers that reached the token limit under this arm, which count as wrong",
    "delta_intact": "`delta` with no change counted where a text is refused, degenerate or cut off",
    "p_holm": "`p_value` after Holm's correction over all arms and swings that are tested",
    "p_controls": "The largest p-value of the change exceeding that under one of its controls",
    **STATUS,
}
_SWING_START = {"alpha_before": "The lowest strength, which takes the place of the baseline"}
_FLOOR = {
    "n": "The number of problems",
    "texts_changed": "Answers whose text differs from the stored one",
    "grades_changed": "Answers whose grade differs from the stored one",
}


class EffectTables(NamedTuple):
    """The tables that the job `effects` saves."""

    changes: Table
    swings: Table
    floor: Table


def effect_tables(name: str) -> EffectTables:
    """Declares the tables `<name>`, `<name>_swing` and `<name>_floor`."""
    return EffectTables(
        changes=Table(
            name,
            "arm, compared with the baseline arm on the same problems",
            _PROTOCOL | _ARM | _START_CLASS | _CHANGE | _DETAIL,
        ),
        swings=Table(
            f"{name}_swing",
            "dose-response curve with strengths of both signs, from its lowest to its highest",
            _ARM | _CHANGE | _SWING_START | _DETAIL,
        ),
        floor=Table(
            f"{name}_floor",
            "model and data set, with what rounding alone changes in the baseline arm",
            _FLOOR,
        ),
    )


STEERING = effect_tables("steering")
