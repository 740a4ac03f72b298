"""Gives jobs that run side by side on one machine distinct GPUs."""

import errno
import hashlib
import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def claim(work: Path, devices: Sequence[str], count: int) -> Iterator[list[str]]:
    """Waits for `count` devices that no other job of the folder `work` holds.

    All or none are taken, so two jobs never block each other.
    """
    while True:
        with ExitStack() as held:
            claimed: list[str] = []
            for device in devices:
                if len(claimed) < count and _hold(held, f"{work.resolve()} {device}"):
                    claimed.append(device)
            if len(claimed) == count:
                yield claimed
                return
        time.sleep(0.2 + os.urandom(1)[0] / 512)


def _hold(held: ExitStack, name: str) -> bool:
    # A name in Linux's abstract socket namespace is a lock that dies with its process. Unlike
    # flock, it asks nothing of the file system. Nobody listens on it.
    lock = held.enter_context(socket.socket(socket.AF_UNIX))
    try:
        lock.bind(f"\0beliefprobe-{hashlib.sha256(os.fsencode(name)).hexdigest()}")
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True
