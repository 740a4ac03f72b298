"""The bubblewrap command that starts Python with no network, capabilities or user's files."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from beliefprobe.core.errors import InputError

REMEDY = (
    "Install bubblewrap (`apt install bubblewrap` or `conda install -c conda-forge bubblewrap`) "
    "and allow unprivileged user namespaces, or name your own sandbox command in the grader's "
    "`sandbox` setting, such as [apptainer, exec, --containall, --net, --network, none, py.sif, "
    "python3]."
)
NOBODY = 65534
SCRATCH = "/scratch"

_SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache"]


def launch_options() -> dict[str, Any]:
    """Options for `Popen`. The kernel exempts root from the process limit, even in a namespace."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    return {"env": {}, "cwd": "/", **user}


def command(scratch_bytes: int) -> list[str]:
    """Returns the command that starts Python in the sandbox, with this much scratch space."""
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise InputError(f"The 'code' grader needs a sandbox, and bwrap is not on PATH. {REMEDY}")
    python, its_files = _python()
    words = [bwrap, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]
    words += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--dir", SCRATCH]
    # Without an init of its own, bubblewrap leaves no zombie for the host to reap.
    words += ["--as-pid-1"]
    if "--disable-userns" in _usage(bwrap):
        words += ["--disable-userns"]
    # Before 0.7 a tmpfs cannot be capped, so nothing is writable there.
    if "--size" in _usage(bwrap):
        for folder in (SCRATCH, "/dev/shm"):
            words += ["--size", str(scratch_bytes), "--tmpfs", folder]
    for path in _SYSTEM + its_files:
        words += ["--ro-bind-try", path, path]
    words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", SCRATCH]
    # A fixed hash seed gives a program that iterates over a set the same grade on every run.
    for name, value in {"TMPDIR": SCRATCH, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}.items():
        words += ["--setenv", name, value]
    return [*words, python, "-S"]


@cache
def _usage(bwrap: str) -> str:
    return subprocess.run([bwrap, "--help"], capture_output=True, text=True, check=False).stdout


def _python() -> tuple[str, list[str]]:
    """This interpreter and its libraries, or the system's where `nobody` cannot reach this one."""
    python = Path(sys.executable).resolve()
    if os.geteuid() == 0 and not all(folder.stat().st_mode & 0o001 for folder in python.parents):
        return "/usr/bin/python3", []
    libraries = {str(python.parents[1] / name) for name in ("lib", sys.platlibdir)}
    return str(python), [str(python), *sorted(libraries)]
