"""An answer's paraphrases, and the file in which their states are kept."""

from collections.abc import Sequence

from beliefprobe.experiments.baselines.settings import RESPONSE

FILE = "paraphrases.npz"
"""`states` is (layer, text, hidden), where the texts are each of `rows` in each wording."""


def reworded(response: str, wordings: Sequence[str]) -> list[str]:
    return [wording.replace(RESPONSE, response) for wording in wordings]
