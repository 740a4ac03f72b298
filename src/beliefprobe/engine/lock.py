"""Keeps two runs from sharing a results folder."""

import atexit
import errno
import fcntl
import json
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from beliefprobe.core.atomic import read_json_if_whole
from beliefprobe.core.errors import InputError

NO_FLOCK = {errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP}
SECONDS_PER_RENEWAL = 20
# Well above the time for which NFS caches a file's attributes.
MAX_SECONDS_UNRENEWED = 300


def lock(work: Path) -> None:
    """Locks the folder until this process ends, so that a killed run needs no unlocking."""
    work.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(work / "lock", os.O_CREAT | os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            raise InputError(f"Another run is using {work.parent}. Wait for it to end.") from None
        if error.errno not in NO_FLOCK:
            raise
        _lease(work.absolute() / "lease")


def _lease(path: Path) -> None:
    """Locks by a file that its holder keeps touching, where there is no `flock`."""
    with suppress(FileNotFoundError):
        if _is_abandoned(path):
            path.unlink()
    try:
        with path.open("x") as file:
            json.dump(_this_run(), file)
    except FileExistsError:
        holder = read_json_if_whole(path)
        who = f" (process {holder['process']} on {holder['host']})" if holder else ""
        raise InputError(
            f"Another run is using {path.parents[1]}{who}. Wait for it to end. "
            f"If it was killed, wait {MAX_SECONDS_UNRENEWED // 60} minutes or delete {path}."
        ) from None
    atexit.register(path.unlink, missing_ok=True)
    threading.Thread(target=_renew, args=[path], daemon=True).start()


def _this_run() -> dict[str, Any]:
    return {
        "process": os.getpid(),
        "host": socket.gethostname(),
        "slurm_job": os.getenv("SLURM_JOB_ID"),
        "restarts": int(os.getenv("SLURM_RESTART_COUNT", "0")),
    }


def _is_abandoned(path: Path) -> bool:
    holder, this = read_json_if_whole(path) or {}, _this_run()
    # Slurm starts a requeued job again only once it has ended, and perhaps on another host.
    if (
        holder
        and holder["slurm_job"] == this["slurm_job"]
        and holder["restarts"] < this["restarts"]
    ):
        return True
    if holder.get("host") == this["host"]:
        try:
            os.kill(holder["process"], 0)
        except ProcessLookupError:
            return True
        except PermissionError:
            pass
    return time.time() - path.stat().st_mtime > MAX_SECONDS_UNRENEWED


def _renew(path: Path) -> None:
    while True:
        time.sleep(SECONDS_PER_RENEWAL)
        with suppress(OSError):
            os.utime(path)
