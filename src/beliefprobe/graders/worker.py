"""Calls a function in a process of its own, which is killed and replaced if it goes too far.

A time-out inside the process can be lost: its exception may be swallowed, and a long call into C
never sees it. The limits here are kept by the kernel and by the parent.
"""

import math
import os
import resource
import subprocess
import sys
import time
import traceback
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from threading import Lock
from typing import Any

from beliefprobe.core.errors import InputError

MEGABYTE = 2**20
START = "from beliefprobe.graders.worker import serve; serve()"
SECONDS_TO_EXIT = 5


@dataclass(frozen=True)
class Limits:
    """What one call may use."""

    wall_seconds: int
    processor_seconds: int | None = None
    memory_mb: int | None = None
    """On top of what the process holds once it is ready."""


class Stopped(Exception):
    """A call ran past a limit, or ended its process."""


class Worker:
    """A function that runs in a child process, within limits.

    `prepare` is pickled, runs in each new process free of limits, and gives the function.
    """

    def __init__(self, prepare: Callable[[], Callable[[Any], Any]], limits: Limits) -> None:
        self.prepare, self.limits = prepare, limits
        self._child: _Child | None = None
        self._lock = Lock()

    def call(self, argument: Any) -> Any:
        """Returns the function's result. Raises `Stopped` if the call runs past a limit."""
        with self._lock:
            # The process is kept only after a call that ends well.
            child, self._child = self._child, None
            if child is None or child.process.poll() is not None:
                child = self._start()
            try:
                result, needs_restart = child.ask(argument, self.limits.wall_seconds)
            except BaseException:
                child.process.kill()
                child.close()
                raise
            self._child = None if needs_restart else child
            return result

    def _start(self) -> "_Child":
        child = _Child()
        try:
            child.ask((self.prepare, self.limits), None)
        except Stopped as error:
            raise InputError(f"The grader's process could not start: {error}.") from error
        return child


class _Child:
    """A process that ends when this object is dropped."""

    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        # multiprocessing would run the job's script again, or fork a process that has threads.
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", START, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        self.close = weakref.finalize(self, _close, self.connection, self.process)

    def ask(self, message: Any, seconds: int | None) -> Any:
        try:
            self.connection.send(message)
            if not self.connection.poll(seconds):
                raise Stopped(f"it took over {seconds} seconds")
            reply = self.connection.recv()
        except (EOFError, ConnectionError) as error:
            self.close()
            raise Stopped(f"its process ended with status {self.process.returncode}") from error
        if isinstance(reply, Exception):
            raise reply
        return reply


def _close(connection: Connection, process: subprocess.Popen[bytes]) -> None:
    """An idle process exits by itself, so that a user's function can flush its own files."""
    connection.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(SECONDS_TO_EXIT)
    process.kill()
    process.wait()


def serve() -> None:
    """Answers the parent's calls, until it closes the connection."""
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        prepare, limits = connection.recv()
        try:
            function = prepare()
        except InputError as error:
            connection.send(error)
            return
        _set_limit(resource.RLIMIT_CORE, 0)
        restart_above = math.inf
        if limits.memory_mb and (ready := _address_space()):
            _set_limit(resource.RLIMIT_AS, ready + limits.memory_mb * MEGABYTE)
            # What one call leaves in caches must not make the next one fail.
            restart_above = ready + limits.memory_mb * MEGABYTE / 2
        connection.send(None)
        while True:
            argument = connection.recv()
            if limits.processor_seconds:
                used = math.ceil(time.process_time())
                _set_limit(resource.RLIMIT_CPU, used + limits.processor_seconds)
            try:
                reply: Any = function(argument), _address_space() > restart_above
            except MemoryError:
                reply = Stopped("it ran out of memory")
            except InputError as error:
                reply = error
            except Exception:
                # A fault of the function must not pass for a call that ran past a limit.
                reply = RuntimeError(traceback.format_exc())
            connection.send(reply)


def _set_limit(kind: int, limit: int) -> None:
    hard = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, (limit if hard == resource.RLIM_INFINITY else min(limit, hard), hard))


def _address_space() -> int:
    """The process's size in bytes; 0 outside Linux, where it cannot be limited either."""
    with suppress(FileNotFoundError):
        return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    return 0
