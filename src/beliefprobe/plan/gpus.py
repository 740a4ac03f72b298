"""Gives jobs that run side by side on one machine distinct GPUs."""

import fcntl
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def claim(locks: Path, devices: Sequence[str], count: int) -> Iterator[list[str]]:
    """Waits for `count` free devices. All or none are taken, so two jobs never block each other."""
    locks.mkdir(parents=True, exist_ok=True)
    while True:
        with ExitStack() as held:
            claimed: list[str] = []
            for device in devices:
                if len(claimed) < count:
                    with suppress(BlockingIOError):
                        file = held.enter_context((locks / device.replace("/", "-")).open("w"))
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        claimed.append(device)
            if len(claimed) == count:
                yield claimed
                return
        time.sleep(0.2 + os.urandom(1)[0] / 512)
