"""Gives each call of a model's `generate` to the `watch` blocks that it was made from."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import update_wrapper
from threading import RLock
from typing import Any

from beliefprobe.detection.handover import carried, carry

Follow = Callable[[tuple, dict[str, Any]], AbstractContextManager[None]]
"""Takes the arguments of `generate`, and surrounds its call."""
_INSTALLING = RLock()


@dataclass(eq=False)
class _Block:
    follow: Follow
    generate: "_SharedGenerate"
    followed_a_call: bool = False
    missed_a_call: bool = False

    @property
    def is_open(self) -> bool:
        return self in self.generate.blocks


class _SharedGenerate:
    """Stands in for a model's `generate` while any block is open on that model."""

    def __init__(self, model: Any) -> None:
        update_wrapper(self, model.generate, updated=())
        self.original, self.was_attribute = model.generate, "generate" in vars(model)
        self.blocks: tuple[_Block, ...] = ()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        callers = [block for block in carried() if block.generate is self]
        if not callers:
            for block in self.blocks:
                block.missed_a_call = True
        with ExitStack() as following:
            for block in callers:
                # With no block left, this is a worker that was given `generate` inside one.
                if block.is_open or not self.blocks:
                    block.followed_a_call = True
                    following.enter_context(block.follow(args, kwargs))
            return self.original(*args, **kwargs)


@contextmanager
def watching(model: Any, follow: Follow) -> Iterator[None]:
    """Follows the calls made in this block, or by a thread or a pool's task that starts in it."""
    with _INSTALLING:
        # Another library's wrapper may lie over the stand-in, so it is kept under its own name.
        shared = vars(model).get("_watched_generate")
        if shared is None:
            shared = model.generate = model._watched_generate = _SharedGenerate(model)
        block = _Block(follow, shared)
        shared.blocks += (block,)
        carry((*carried(), block))
    try:
        yield
    finally:
        with _INSTALLING:
            shared.blocks = tuple(other for other in shared.blocks if other is not block)
            carry(tuple(other for other in carried() if other.is_open))
            if not shared.blocks:
                del model.generate, model._watched_generate
                if shared.was_attribute:
                    model.generate = shared.original
    if block.missed_a_call and not block.followed_a_call:
        warnings.warn(
            "`watch` followed nothing: the model generated only in threads that did not start in "
            "this block. Open the block in the thread that calls `generate`.",
            stacklevel=5,
        )
