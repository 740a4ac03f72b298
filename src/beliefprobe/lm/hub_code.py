"""Keeps libraries from downloading code from the hub and running it.

transformers, bitsandbytes and others fetch compiled kernels through the `kernels` package when a
model is loaded. Nodes without a network then fail, and some of those kernels have no gradient.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any, NoReturn

from transformers.integrations import hub_kernels

_lock = RLock()
# bitsandbytes would tell the user to install what we have just refused on purpose.
logging.getLogger("bitsandbytes.backends.cpu.ops").addFilter(
    lambda record: "beliefprobe runs no code" not in record.getMessage()
)


@contextmanager
def no_hub_code() -> Iterator[None]:
    """Makes each way to fetch a kernel raise ImportError, for which libraries have a fallback."""
    with _lock:
        # transformers has its own reference to the function, and the others import it when needed.
        fetchers = [(hub_kernels, "get_kernel_hub"), (sys.modules.get("kernels"), "get_kernel")]
        originals = [
            (module, name, getattr(module, name))
            for module, name in fetchers
            if hasattr(module, name)
        ]
        for module, name, _ in originals:
            setattr(module, name, _refuse)
        try:
            yield
        finally:
            for module, name, original in originals:
                setattr(module, name, original)


def _refuse(repository: str, *_: Any, **__: Any) -> NoReturn:
    raise ImportError(f"beliefprobe runs no code from the hub, such as {repository}")
