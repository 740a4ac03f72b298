"""Checks the file system that holds the results."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from beliefprobe.core.errors import InputError
from beliefprobe.engine.lock import NO_FLOCK

LOCK = "lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds a lock in `folder`, if it can, for `check_lock` to meet from another process."""
    with (folder / LOCK).open("w") as file:
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def check_lock(folder: Path) -> str:
    """Fails if this process can take the lock that `locked` holds."""
    with (folder / LOCK).open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return "A lock keeps a second run out."
        except OSError as error:
            if error.errno not in NO_FLOCK:
                raise
            return "This file system has no flock, so a lease file keeps a second run out."
    raise InputError(
        "A lock on this file system does not reach other hosts, so two runs could use one results "
        "folder. Move `results`, or ask the administrators for locks across hosts: Lustre's mount "
        "option is `flock`, not `localflock`."
    )


def check_space(folder: Path, activation_bytes: int) -> str:
    """Fails unless the activations fit. Without hard links they are stored twice."""
    links = _has_hard_links(folder)
    needed, free = activation_bytes * (1 if links else 2), shutil.disk_usage(folder).free
    seen = (
        f"{free / 1e9:.1f} GB are free, and the activations still to come take at most "
        f"{needed / 1e9:.1f} GB{'. Hard links work' if links else ', as there are no hard links'}."
    )
    if needed > free:
        raise InputError(f"{seen} Run `beliefprobe prune`, use fewer `layers` or move `results`.")
    return seen


def _has_hard_links(folder: Path) -> bool:
    # Into another folder, as a store does: some file systems link only within one.
    (other := folder / uuid4().hex).mkdir()
    try:
        os.link(folder / LOCK, other / LOCK)
    except OSError:
        return False
    return True
