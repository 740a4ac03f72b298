"""Goes on with smaller batches when a GPU runs out of memory."""

import gc
import logging
from collections.abc import Callable, Iterator
from typing import TypeVar

import torch

from beliefprobe.errors import InputError
from beliefprobe.lm.load import LanguageModel

Result = TypeVar("Result")
SMALLEST_SHARE = 2**-13


def shrinking(
    lm: LanguageModel, count: int, work: Callable[[list[int]], Iterator[tuple[int, Result]]]
) -> Iterator[tuple[int, Result]]:
    """Yields what `work(rows)` yields; only unfinished rows are tried again."""
    pending = dict.fromkeys(range(count))
    while pending:
        try:
            for row, result in work(list(pending)):
                del pending[row]
                yield row, result
        except torch.OutOfMemoryError as error:
            lm.batch_share /= 2
            if lm.batch_share < SMALLEST_SHARE:
                raise InputError(
                    "The GPU runs out of memory on a single text. Use a 16-bit `dtype`, shorter "
                    "texts, a lower `max_new_tokens` or more GPUs."
                ) from error
            logging.getLogger(__name__).warning("Out of GPU memory: halving the batch.")
        else:
            return
        # Outside the handler, whose traceback holds the failed pass's tensors.
        gc.collect()
        torch.cuda.empty_cache()
