"""Goes on with smaller batches when a GPU runs out of memory, and later tries larger ones again."""

import gc
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import torch

from beliefprobe.core.errors import InputError

Result = TypeVar("Result")
MIN_SHARE = 2**-13
ROWS_BEFORE_GROWTH = 64


@dataclass
class BatchSize:
    """The share of the usual batch size that is in use."""

    full_share: float = 1.0
    halvings: int = 0
    patience: int = ROWS_BEFORE_GROWTH
    """How many rows must succeed before the batch is doubled again."""
    succeeded: int = 0
    just_grown: bool = False

    @property
    def share(self) -> float:
        """The full share, after the halvings in force."""
        return self.full_share / 2**self.halvings

    def shrink(self) -> None:
        """Halves the batch after running out of memory."""
        # A failed attempt wastes work, so a size that has failed again waits twice as long.
        self.patience *= 2 if self.just_grown else 1
        self.halvings, self.succeeded, self.just_grown = self.halvings + 1, 0, False

    def count_success(self, rows: int) -> None:
        """Counts finished rows, and doubles a halved batch once there are enough."""
        self.succeeded += rows
        if self.halvings and self.succeeded >= self.patience:
            self.halvings, self.succeeded, self.just_grown = self.halvings - 1, 0, True


def within_memory(
    batch: BatchSize, count: int, work: Callable[[list[int]], Iterator[tuple[int, Result]]]
) -> Iterator[tuple[int, Result]]:
    """Yields what `work(rows)` yields for `count` rows. Only unfinished rows are tried again."""
    pending = dict.fromkeys(range(count))
    while pending:
        rows = list(islice(pending, batch.patience if batch.halvings else None))
        try:
            for row, result in work(rows):
                del pending[row]
                yield row, result
        except torch.OutOfMemoryError as error:
            batch.shrink()
            if batch.share < MIN_SHARE:
                raise InputError(
                    "The GPU runs out of memory on a single text. Use a 16-bit `dtype`, shorter "
                    "texts, a lower `max_new_tokens` or more GPUs."
                ) from error
            logging.getLogger(__name__).warning("Out of GPU memory: halving the batch.")
        else:
            batch.count_success(len(rows))
            continue
        # Outside the handler, whose traceback holds the failed pass's tensors.
        gc.collect()
        torch.cuda.empty_cache()
