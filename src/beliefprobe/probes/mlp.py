"""Standardise, then one hidden ReLU layer trained with Adam, stopped early on held-out groups."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss

from beliefprobe.core.gpus import usable_gpus
from beliefprobe.probes.base import Scaler, Scores, Setting, Training

BATCH_ROWS = 64
VALIDATION_SHARE = 0.2


def score(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    """Trains a network for each setting, and scores the test rows at its best epoch."""
    device = "cuda" if training.gpu and usable_gpus() else "cpu"
    torch.set_num_threads(training.threads)
    test = Scaler.fit_in_place(training.features).apply(test)
    features, labels, queries = (
        torch.as_tensor(part, dtype=torch.float32, device=device)
        for part in (training.features, training.labels, test)
    )
    held = torch.from_numpy(validation_rows(training.groups, training.seed))
    fitting, validation = (features[~held], labels[~held]), (features[held], labels[held])
    return np.stack(
        [_train(fitting, validation, queries, setting, training.seed) for setting in settings]
    )


def validation_rows(groups: np.ndarray, seed: int) -> np.ndarray:
    """Marks the rows for early stopping.

    They are whole groups where there are several, or near-duplicates would hide overfitting.
    """
    units = groups if len(np.unique(groups)) > 1 else np.arange(len(groups))
    order = np.random.default_rng(seed).permutation(np.unique(units))
    return np.isin(units, order[: max(1, int(VALIDATION_SHARE * len(order)))])


def _train(
    fitting: tuple[Tensor, Tensor],
    validation: tuple[Tensor, Tensor],
    queries: Tensor,
    setting: Setting,
    seed: int,
) -> np.ndarray:
    features, labels = fitting
    generator = torch.Generator().manual_seed(seed)
    width, units = features.shape[1], setting["units"]

    def drawn(fan_in: int, *shape: int) -> Tensor:
        """As `nn.Linear` starts, but from a generator that no other fit shares."""
        bound = fan_in**-0.5
        return torch.empty(shape).uniform_(-bound, bound, generator=generator).to(features.device)

    weights, bias = drawn(width, units, width), drawn(width, units).requires_grad_()
    output_weights = drawn(units, units).requires_grad_()
    output_bias = drawn(units, 1).requires_grad_()
    optimiser = torch.optim.Adam(
        [weights, bias, output_weights, output_bias], setting["rate"], fused=True
    )

    def rest(hidden: Tensor) -> Tensor:
        return (hidden + bias).relu() @ output_weights + output_bias

    def logits(rows: Tensor) -> Tensor:
        return rest(_product(rows, weights)).detach()

    best_loss, best_epoch, scores = np.inf, 0, torch.zeros(len(queries))
    for epoch in range(setting["epochs"]):
        for batch in torch.randperm(len(features), generator=generator).split(BATCH_ROWS):
            optimiser.zero_grad()
            rows = features[batch]
            # The wide layer is nearly all of the work, so its gradient takes the fast product too.
            hidden = _product(rows, weights).requires_grad_()
            log_loss(rest(hidden), labels[batch]).backward()
            weights.grad = _product(hidden.grad.T, rows.T)  # type: ignore[union-attr]
            optimiser.step()
        loss = log_loss(logits(validation[0]), validation[1]).item()
        if loss < best_loss:
            best_loss, best_epoch, scores = loss, epoch, logits(queries)
        if epoch - best_epoch >= setting["patience"]:
            break
    return scores.cpu().numpy()


def _product(rows: Tensor, weights: Tensor) -> Tensor:
    """With AVX-512, oneDNN's product is up to twice as fast as torch's default."""
    if rows.is_cpu and torch.backends.cpu.get_cpu_capability() == "AVX512":
        return torch.ops.mkldnn._linear_pointwise(rows, weights, None, "none", [], "")
    return rows @ weights.T
