"""Carries a value from a thread to the threads that it starts and the tasks that it submits.

Python records neither who started a thread nor who submitted a task, and passes no context to
either. So, as tracing libraries do, this wraps `Thread.start` and `ThreadPoolExecutor.submit` when
a value is first set. The wrappers do nothing for a caller that has no value.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache, partial
from threading import Thread
from typing import Any

_carried: ContextVar[tuple] = ContextVar("carried", default=())


def carried() -> tuple:
    """Returns what the caller has set, or was handed."""
    return _carried.get()


def carry(values: tuple) -> None:
    """Sets what the caller has, and hands on from now."""
    _wrap_threading()
    _carried.set(values)


def _call_with(values: tuple, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    token = _carried.set(values)
    try:
        return function(*args, **kwargs)
    finally:
        _carried.reset(token)


@cache
def _wrap_threading() -> None:
    plain_start, plain_submit = Thread.start, ThreadPoolExecutor.submit

    def start(thread: Any) -> None:
        if values := carried():
            thread.run = partial(_call_with, values, thread.run)
        plain_start(thread)

    def submit(pool: Any, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if values := carried():
            task = partial(_call_with, values, task)
        # A thread that the pool starts now is handed nothing, as it will serve others too.
        return _call_with((), plain_submit, pool, task, *args, **kwargs)

    Thread.start = start  # type: ignore[method-assign, assignment]
    ThreadPoolExecutor.submit = submit  # type: ignore[method-assign]
