"""Runs inside the sandbox: reads a job from stdin, sets its limits and runs its program.

It is passed to the sandbox's Python as text, so it uses only the standard library.
"""

import json
import os
import resource
import site
import sys
import tempfile
import traceback
import types


def main() -> None:
    """Runs the job, and writes its tokens to stderr when the program starts and the tests end."""
    job = json.load(sys.stdin)
    _replace_stdin(job["stdin"])
    for name, limit in job["limits"].items():
        kind = getattr(resource, name)
        ceiling = resource.getrlimit(kind)[1]
        allowed = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
        resource.setrlimit(kind, (allowed, allowed))
    site.setquit()
    # Under tests the program is not the main module, so its own demonstration stays idle.
    module = types.ModuleType("program" if job["tests"] else "__main__")
    sys.modules["__main__"] = sys.modules[module.__name__] = module
    reports, process = os.dup(2), os.getpid()
    exec(compile(job["setup"], "<setup>", "exec"), vars(module))
    os.write(reports, job["started"].encode())
    exec(compile(job["source"], "<program>", "exec"), vars(module))
    if job["tests"]:
        module.__name__ = "__main__"
        _run_tests(job["tests"], module)
        if os.getpid() == process:
            os.write(reports, job["finished"].encode())


def _replace_stdin(text: str) -> None:
    # A real file, since programs call os.fstat(0) and open(0).
    descriptor = os.memfd_create("stdin") if hasattr(os, "memfd_create") else tempfile.mkstemp()[0]
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(text)
        file.seek(0)
        os.dup2(descriptor, 0)
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)


def _run_tests(tests: str, module: types.ModuleType) -> None:
    try:
        exec(compile(tests, "<tests>", "exec"), vars(module))
    except SystemExit as stop:
        # unittest.main() exits when it is done; any other exit cuts the tests short.
        frames = [frame for frame, _ in traceback.walk_tb(stop.__traceback__)]
        by_program = any(frame.f_code.co_filename == "<program>" for frame in frames)
        if stop.code or by_program or frames[-1].f_globals["__name__"] != "unittest.main":
            raise


if __name__ == "__main__":
    main()
