"""What a detector's card says of it: its status, the threshold in force, and what that ensures."""

from math import nextafter
from typing import Any

from beliefprobe.core.controls import CONTROLS
from beliefprobe.detection.saved import Card
from beliefprobe.detection.threshold import EVEN_ODDS, Threshold
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.verdicts import Ruling, beats_chance

ABOVE_EVERY_SCORE = nextafter(1.0, 2.0)


def auc_of(estimates: dict[str, Any]) -> Estimate:
    """Reads the AUC and its interval from a detector's held-out estimates."""
    return Estimate(estimates["auc"], estimates["auc_low"], estimates["auc_high"])


def terms(
    ruling: Ruling, found: Threshold, error_rate: float, confidence: float, any_cut_off: bool
) -> Card:
    """Gives a card's entries for the report's ruling and the threshold that was found."""
    if ruling.control not in CONTROLS:
        return _rejected(ruling)
    if found.coverage:
        wrong = "wrong or cut off" if any_cut_off else "wrong"
        promise = (
            f"On data like its own it lets {found.coverage:.0%} of rows through, of which at most "
            f"{found.error_bound:.1%} are {wrong}, with {confidence:.0%} confidence."
        )
    else:
        promise = "It flagged every held-out row, so nothing is known of rows that it lets through."
    if not found.reached:
        promise = f"An error rate of {100 * error_rate:g}% is out of reach. {promise}"
    unproven = f"unproven: not shown to beat {CONTROLS[ruling.control]}"
    return _entries("ok" if ruling.verdict == "supported" else unproven, ruling, found, promise)


def in_force(card: Card) -> Card:
    """Holds a card that was saved without a verdict to the rules that other cards were made by.

    Such a card has neither its held-out scores nor its AUC differences from the controls. Its
    bound counts no cut-off answers, and its threshold may be below even odds.
    """
    if "verdict" in card:
        return card
    ruling = beats_chance(auc_of(card["held_out"]))
    if ruling.verdict != "supported":
        return card | _rejected(ruling)
    saved, promise = card["threshold"], card["promise"]
    if saved["threshold"] < EVEN_ODDS:
        # A higher threshold lets fewer errors through, but they may be a larger share of its rows.
        promise = (
            f"On data like its own, at most {saved['error_bound']:.1%} of all rows are wrong and "
            "let through. Fit it again to bound the errors among the rows let through."
        )
        card = card | {"threshold": dict.fromkeys(saved) | {"threshold": EVEN_ODDS}}
    if any(template["own_answers"] for template in card["wordings"].values()):
        promise += " That may leave out answers that were cut off."
    return card | {"promise": promise}


def _rejected(ruling: Ruling) -> Card:
    threshold = Threshold.passing_none(ABOVE_EVERY_SCORE)
    return _entries("rejected: not shown to beat chance", ruling, threshold, "It flags every row.")


def _entries(status: str, ruling: Ruling, threshold: Threshold, promise: str) -> Card:
    return {
        "status": status,
        "verdict": ruling.verdict,
        "control": ruling.control,
        "threshold": vars(threshold),
        "promise": promise,
    }
