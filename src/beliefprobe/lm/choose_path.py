"""Chooses the fastest path that is seen to agree with transformers' own forward pass.

A shortcut that does not suit a model fails in silence, so no model takes one on its name. A random
miniature in float32 shows small errors of architecture, and the model itself shows those of its
device, dtype and quantisation.
"""

from dataclasses import dataclass

import torch
from transformers import PreTrainedConfig

from beliefprobe.core.errors import InputError
from beliefprobe.lm import kernels
from beliefprobe.lm.agreement import Reference
from beliefprobe.lm.miniature import miniature
from beliefprobe.lm.model import ComputePath, LanguageModel

MINIATURE_TOLERANCE = 1e-3
FLOAT32_TOLERANCE = 1e-2
# Rounding alone moves a deep model's states by several percent.
ROUNDED_TOLERANCE = 0.15
NAMES = {"packed": "The fast path", "padded": "Padding"}


@dataclass(frozen=True)
class PathCheck:
    """A model on which paths are tried, with the results of its own forward pass."""

    name: str
    lm: LanguageModel
    reference: Reference
    tolerance: float
    random: bool

    def objection(self, batches: str) -> str | None:
        """Says what is wrong with this kind of batches, if anything is."""
        self.lm.take(ComputePath(batches))
        try:
            errors = self.reference.errors(self.lm)
        # A model that a shortcut does not suit may fail in any way.
        except Exception as error:
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            return f"{NAMES[batches]} fails on {self.name} ({type(error).__name__}: {reason})."
        # Rounding can send a token to another expert, so a real model is judged by medians.
        summarise = torch.max if self.random else torch.median
        worst = float(torch.stack([summarise(by_token) for by_token in errors]).max())
        if worst <= self.tolerance:
            return None
        return f"{NAMES[batches]} is {worst:.1%} off on {self.name}."


def miniature_check(config: PreTrainedConfig) -> PathCheck | None:
    """Builds a miniature that runs, if it can. It refuses a model whose states cannot be read."""
    if not (small := miniature(config)):
        return None
    try:
        reference = Reference.of(small)
    except InputError:
        raise
    except Exception:
        return None
    return PathCheck("a random miniature", small, reference, MINIATURE_TOLERANCE, random=True)


def choose_path(lm: LanguageModel, small: PathCheck | None, fast: bool, check: bool) -> ComputePath:
    """Tries paths on the miniature `small`, and on `lm` itself if `check` or if there is none."""
    checks = [small] if small else []
    if check or not small:
        exact = lm.dtype == torch.float32 and not getattr(lm.model, "is_quantized", False)
        tolerance = FLOAT32_TOLERANCE if exact else ROUNDED_TOLERANCE
        name = f"the model itself on {lm.device.type}"
        checks.append(PathCheck(name, lm, Reference.of(lm), tolerance, random=False))
    reasons = []
    if not fast:
        reasons.append("`fast_path` is false.")
    elif not small:
        reasons.append("No miniature of this model can be built to check the fast path on.")
    for batches in ("padded",) if reasons else ("packed", "padded"):
        objections = (path_check.objection(batches) for path_check in checks)
        if objection := next(filter(None, objections), None):
            reasons.append(objection)
            continue
        where = " and ".join(path_check.name for path_check in checks)
        reasons.append(f"{NAMES[batches]} agrees with transformers on {where}.")
        return ComputePath(batches, " ".join(reasons))
    return ComputePath("equal", " ".join([*reasons, "Only texts of equal length share a batch."]))


def cpu_kernels_agree(small: PathCheck, path: ComputePath, to_decode: bool) -> bool:
    """Swaps the faster CPU modules into the miniature, and says whether its results hold."""
    kernels.speed_up_for_cpu(small.lm.model, to_decode)
    return path.batches in NAMES and not small.objection(path.batches)
