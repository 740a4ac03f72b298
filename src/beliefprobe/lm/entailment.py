"""A natural-language-inference model, which says whether one text follows from another."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedConfig,
)

from beliefprobe.core.errors import InputError
from beliefprobe.lm.checkpoint import context_length, read_config
from beliefprobe.lm.hub_code import no_hub_code
from beliefprobe.lm.placement import placement

PAIRS_AT_ONCE = 32
USUAL_CONTEXT = 512


def entailment_label(folder: Path) -> int:
    """Returns the index of the classifier's entailment label, and refuses a model without one."""
    try:
        labels = AutoConfig.from_pretrained(folder, trust_remote_code=False).id2label or {}
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} has no config.json that transformers can read.") from error
    for number, name in labels.items():
        if name.lower().startswith("entail"):
            return int(number)
    raise InputError(f"none of its labels is 'entailment': {', '.join(labels.values())}.")


class Entailment:
    """A loaded classifier that judges pairs of premise and hypothesis."""

    def __init__(self, folder: Path) -> None:
        self.label = entailment_label(folder)
        # A text ends in its answer, so it is the start that may go.
        self.tokenizer = AutoTokenizer.from_pretrained(
            folder, truncation_side="left", split_special_tokens=True, trust_remote_code=False
        )
        config = read_config(folder)
        with no_hub_code():
            self.model = AutoModelForSequenceClassification.from_pretrained(
                folder,
                config=config,
                dtype=torch.float32,
                use_kernels=False,
                trust_remote_code=False,
                **placement(_float32_bytes(config)),
            )
        self.longest = min(USUAL_CONTEXT, context_length(self.model.config) or USUAL_CONTEXT)

    @torch.inference_mode()
    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """For each premise and hypothesis, whether entailment is the likeliest label."""
        found: list[bool] = []
        for start in range(0, len(pairs), PAIRS_AT_ONCE):
            premises, hypotheses = zip(*pairs[start : start + PAIRS_AT_ONCE], strict=True)
            batch = self.tokenizer(
                list(premises),
                list(hypotheses),
                padding=True,
                truncation=True,
                max_length=self.longest,
                return_tensors="pt",
            )
            logits = self.model(**batch.to(self.model.device)).logits
            found += (logits.argmax(-1) == self.label).tolist()
        return found


def _float32_bytes(config: PreTrainedConfig) -> int:
    with torch.device("meta"):
        skeleton = AutoModelForSequenceClassification.from_config(config)
    return torch.float32.itemsize * skeleton.num_parameters()
