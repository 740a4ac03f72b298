import os
import sys
from functools import partial

import pytest

from beliefprobe.graders.worker import Limits, Stopped, Worker

PID = "__import__('os').getpid()"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux only")


def evaluator(**limits):
    """A worker that evaluates Python expressions."""
    return Worker(partial(eval, "lambda source: eval(source, {})", {}), Limits(**limits))


@pytest.mark.parametrize(
    ("limits", "source", "message"),
    [
        ({"wall_seconds": 1}, "__import__('time').sleep(600)", "over 1 seconds"),
        ({"wall_seconds": 600, "processor_seconds": 1}, "sum(range(10**12))", "ended"),
        pytest.param(
            {"wall_seconds": 600, "memory_mb": 64}, "len(bytes(10**8))", "memory", marks=linux_only
        ),
    ],
)
def test_a_call_past_a_limit_loses_its_process_and_the_next_gets_another(limits, source, message):
    worker = evaluator(**limits)
    first = worker.call(PID)
    assert worker.call(PID) == first
    with pytest.raises(Stopped, match=message):
        worker.call(source)
    with pytest.raises(ProcessLookupError):
        os.kill(first, 0)
    assert worker.call("6 * 7") == 42


@linux_only
def test_memory_that_one_call_keeps_is_not_lost_to_the_next():
    worker = evaluator(wall_seconds=600, memory_mb=64)
    keep = "__import__('sys').argv.append(bytes(40_000_000)) or 'kept'"
    assert [worker.call(keep) for _ in range(2)] == ["kept"] * 2


def test_a_fault_in_the_function_is_not_taken_for_a_limit():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        evaluator(wall_seconds=600).call("1 / 0")
