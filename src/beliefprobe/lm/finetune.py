"""Trains a LoRA adapter (Hu et al., arXiv:2106.09685) and a regression head.

The passes are unpadded, and stop at the head's layer.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from peft import LoraConfig, get_peft_model
from peft.helpers import disable_input_dtype_casting
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from beliefprobe.core.atomic import copy
from beliefprobe.core.errors import InputError
from beliefprobe.lm.adapter import Base
from beliefprobe.lm.capture import Text, run_to_deepest
from beliefprobe.lm.checkpoint import read_config
from beliefprobe.lm.hub_code import no_hub_code
from beliefprobe.lm.intervene import Editor
from beliefprobe.lm.memory import within_memory
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.passes import Pass, passes
from beliefprobe.lm.regressor import Head
from beliefprobe.lm.source import checkpoint_folder
from beliefprobe.lm.tokens import load_tokenizer

PRECISIONS = {torch.float32: "no", torch.bfloat16: "bf16", torch.float16: "fp16"}
WARM_UP, MAX_GRADIENT_NORM = 0.1, 1.0
# The head reads standardised states, so at the adapter's rate it would overfit within an epoch.
HEAD_RATE = 0.1
# A backward pass keeps every layer's activations, which a capture does not.
GPU_BATCH_SHARE = 0.25
Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Schedule:
    """The settings of one training run."""

    epochs: int
    rank: int
    learning_rate: float
    batch_size: int
    seed: int

    def rate(self, step: int, steps: int) -> float:
        """Returns the learning rate at `step` of `steps`: a linear warm-up, then a linear decay."""
        rising = ceil(WARM_UP * steps)
        return self.learning_rate * min((step + 1) / rising, (steps - step) / (steps - rising + 1))


class Trainer:
    """Adapts `lm` and `head` in place. An epoch depends only on `state()` and its own number."""

    def __init__(self, lm: LanguageModel, head: Head, schedule: Schedule) -> None:
        self.lm, self.head, self.schedule = lm, head, schedule
        if lm.device.type == "cuda":
            lm.batch.full_share = GPU_BATCH_SHARE
        torch.manual_seed(schedule.seed)
        # peft imports bitsandbytes where it is installed, which would fetch a kernel.
        with no_hub_code():
            config = _lora_config(lm, head.layer, schedule.rank)
            self.adapted: Any = get_peft_model(lm.model, config)
        adapter: Tensors = {
            name: weight for name, weight in lm.model.named_parameters() if weight.requires_grad
        }
        of_head = {"weight": head.weight.requires_grad_(), "bias": head.bias.requires_grad_()}
        self.trained = adapter | of_head
        groups = [
            {"params": list(adapter.values()), "share": 1.0},
            {"params": list(of_head.values()), "share": HEAD_RATE},
        ]
        self.accelerator = Accelerator(
            device_placement=False,
            mixed_precision=PRECISIONS[lm.dtype],
            cpu=lm.device.type == "cpu",
        )
        self.optimizer = self.accelerator.prepare(torch.optim.AdamW(groups, weight_decay=0))

    def steps(self, texts: int) -> int:
        """Counts the optimiser's steps in an epoch over this many texts."""
        return ceil(texts / self.schedule.batch_size)

    def epoch(self, number: int, texts: Sequence[Text], scores: np.ndarray) -> Iterator[float]:
        """Yields each step's sum of squared errors. Epochs count from 1."""
        order = np.random.default_rng([self.schedule.seed, number]).permutation(len(texts))
        steps = self.steps(len(texts))
        for step, rows in enumerate(np.array_split(order, steps), (number - 1) * steps):
            squares = self._backward([texts[row] for row in rows], scores[rows])
            if not np.isfinite(squares):
                raise InputError(
                    "Training diverged. Lower `finetune.learning_rate`, or set the model's "
                    "`dtype` to bfloat16 or float32."
                )
            self.accelerator.clip_grad_norm_(list(self.trained.values()), MAX_GRADIENT_NORM)
            rate = self.schedule.rate(step, steps * self.schedule.epochs)
            for group in self.optimizer.param_groups:
                group["lr"] = group["share"] * rate
            self.optimizer.step()
            self.optimizer.zero_grad()
            yield squares

    def weights(self) -> Tensors:
        """Returns a copy of the adapter's and the head's weights, on the CPU."""
        return {name: weight.detach().cpu().clone() for name, weight in self.trained.items()}

    @torch.no_grad()
    def set_weights(self, weights: Mapping[str, Tensor]) -> None:
        """Restores what `weights` returned."""
        for name, weight in self.trained.items():
            weight.copy_(weights[name])

    def state(self) -> Tensors:
        """Returns the weights, and the optimiser's moments as `<number>/<name>`."""
        moments = self.optimizer.state_dict()["state"]
        return self.weights() | {
            f"{number}/{name}": value.cpu().clone()
            for number, by_name in moments.items()
            for name, value in by_name.items()
        }

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        """Restores what `state` returned, so that training resumes exactly."""
        self.set_weights(state)
        moments: dict[int, Tensors] = {}
        for key in state.keys() - self.trained.keys():
            number, name = key.split("/")
            moments.setdefault(int(number), {})[name] = state[key]
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})

    def save(self, folder: Path, base: Base, base_folder: Path) -> None:
        """Saves the head and the adapter, with the base's config and tokenizer, as a model."""
        config = self.adapted.peft_config["default"]
        config.base_model_name_or_path, config.revision = base
        with TemporaryDirectory() as draft:
            self.adapted.save_pretrained(draft, save_embedding_layers=False)
            read_config(checkpoint_folder(base_folder)).save_pretrained(draft)
            load_tokenizer(base_folder).save_pretrained(draft)
            for file in Path(draft).iterdir():
                if file.is_file() and file.suffix != ".md":
                    copy(file, folder / file.name)
        self.head.save(folder)

    def _backward(self, texts: Sequence[Text], scores: np.ndarray) -> float:
        editor, targets = Editor([]), torch.from_numpy(scores).float()

        def work(rows: list[int]) -> Iterator[tuple[int, float]]:
            tokens = [np.array(texts[row].tokens, dtype=np.int64) for row in rows]
            for batch in passes(self.lm, tokens, editor):
                members = [rows[index] for index in batch.rows]
                states = self._pooled(batch, [texts[row] for row in members])
                squares = (self.head(states) - targets[members]).square()
                self._add_gradients(squares.sum() / self.head.unit**2 / len(texts))
                yield from zip(members, squares.tolist(), strict=True)

        return sum(square for _, square in within_memory(self.lm.batch, len(texts), work))

    def _add_gradients(self, loss: Tensor) -> None:
        """All or nothing: rows that run out of memory halfway are tried again, and count once."""
        weights = list(self.trained.values())
        before = [None if weight.grad is None else weight.grad.clone() for weight in weights]
        try:
            self.accelerator.backward(loss)
        except torch.OutOfMemoryError:
            for weight, gradient in zip(weights, before, strict=True):
                weight.grad = gradient
            raise

    def _pooled(self, batch: Pass, texts: Sequence[Text]) -> Tensor:
        found: list[Tensor] = []

        def keep(_: int, states: Tensor) -> None:
            found.append(states)

        # Autocast multiplies in the model's own type, so peft need not widen each input first.
        narrow = self.accelerator.native_amp
        with self.accelerator.autocast(), disable_input_dtype_casting(self.lm.model, narrow):
            run_to_deepest(self.lm, batch, [self.head.layer], keep)
        flat = found[0].flatten(0, 1).float()
        bags = (path[slice(*text.spans[0])] for path, text in zip(batch.paths, texts, strict=True))
        return torch.stack([flat[torch.from_numpy(bag).to(flat.device)].mean(0) for bag in bags])


def _lora_config(lm: LanguageModel, layer: int, rank: int) -> LoraConfig:
    below = set(lm.blocks[: layer + 1].modules())
    targets = {
        name: module
        for name, module in lm.model.named_modules()
        if module in below and isinstance(module, nn.Linear | Conv1D)
    }
    return LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules=list(targets),
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in targets.values()),
        task_type="CAUSAL_LM",
    )
