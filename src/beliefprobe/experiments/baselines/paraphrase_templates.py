"""An answer's paraphrases, and the file in which their states are kept."""

from collections.abc import Sequence

from beliefprobe.experiments.baselines.settings import RESPONSE

STATES_FILE = "paraphrases.npz"
"""`states` is (layer, text, hidden), where the texts are all paraphrases of each of `rows`."""


def paraphrase(response: str, templates: Sequence[str]) -> list[str]:
    """Returns the response in each template."""
    return [template.replace(RESPONSE, response) for template in templates]
