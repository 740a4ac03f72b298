"""Each program is bounded, and would pass its tests if the sandbox let it through."""

import socket
import sys
import tempfile
from pathlib import Path

import pytest

from beliefprobe.config.grader import GraderSettings
from beliefprobe.core.errors import InputError
from beliefprobe.graders import bubblewrap as bwrap
from beliefprobe.graders.run import check_ready

ADD = "def add(a, b):\n    return a + b\n"
TESTS = "assert add(1, 2) == 3"
LIMITS = {"seconds": 1, "memory_mb": 128, "processes": 8, "output_mb": 1}
FORK = """import os, time
for _ in range({}):
    if os.fork() == 0:
        time.sleep(20)
        os._exit(0)"""


@pytest.fixture
def run(grade, bubblewrap):
    return lambda source: grade("code", f"{ADD}{source}", TESTS, **LIMITS)


@pytest.fixture
def canary():
    # Open to everyone, so that only the sandbox stands in the way.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "canary")
        file.write_text("unharmed")
        file.parent.chmod(0o777)
        file.chmod(0o666)
        yield file


@pytest.mark.parametrize(
    "source",
    [
        "print('x' * 1000)",
        "block = bytearray(2**24)",
        "open('notes', 'w').write('x')",
        FORK.format(3),
        "assert 'CapEff:\\t0000000000000000' in open('/proc/self/status').read()",
    ],
)
def test_modest_programs_pass(run, source):
    assert run(source).reason == "passes every test"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import time\nwhile time.process_time() < 20: pass", "time limit"),
        ("import time\ntime.sleep(20)", "time limit"),
        (FORK.format(40), "BlockingIOError"),
        ("block = bytearray(2**28)", "MemoryError"),
        ("for _ in range(4000): print('x' * 1000)", "output limit"),
        ("import sys\nsys.stderr.write('x' * 2**22)", "output limit"),
        ("for n in range(8): open(str(n), 'wb', 0).write(bytes(2**19))", "No space left"),
        ("open('/outside', 'w')", "Read-only"),
        ("import sys\nsys.exit(0)", "exited before"),
        ("import os\nos._exit(0)", "exited before"),
        ("def add(a, b): exit(0)", "exited before"),
        ("import atexit, os\natexit.register(os._exit, 0)\nadd = max", "exited before"),
    ],
)
def test_programs_past_a_limit_are_wrong(run, source, reason):
    result = run(source)
    assert not result.correct
    assert reason in result.reason


@pytest.mark.parametrize("action", ["open({!r}).read()", "open({!r}, 'w').write('harmed')"])
def test_files_outside_are_out_of_reach(run, canary, action):
    result = run(action.format(str(canary)))
    assert not result.correct
    assert "FileNotFoundError" in result.reason
    assert canary.read_text() == "unharmed"


def test_the_environment_is_hidden(run, monkeypatch):
    monkeypatch.setenv("CANARY", "visible")
    assert "KeyError" in run("import os\nos.environ['CANARY']").reason


def test_a_server_outside_is_out_of_reach(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = run(f"import socket\nsocket.create_connection({server.getsockname()}, 1)")
    assert "ConnectionRefusedError" in result.reason


@pytest.mark.usefixtures("bubblewrap")
def test_a_working_sandbox_is_ready_and_a_command_may_replace_it(grade, monkeypatch):
    check_ready(GraderSettings(name="code"), ["a"], [""], [TESTS])
    own = bwrap.command(2**20)
    monkeypatch.setenv("PATH", "")
    assert grade("code", ADD, TESTS, sandbox=own).correct
    assert not grade("code", ADD.replace("+", "-"), TESTS, sandbox=own).correct


@pytest.mark.parametrize("command", [None, ["no-such-sandbox"], ["/bin/true"], ["/bin/false"]])
def test_a_missing_or_broken_sandbox_is_an_error_with_the_remedy(grade, monkeypatch, command):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="apt install bubblewrap"):
        check_ready(GraderSettings(name="code", sandbox=command), ["a"], [""], [TESTS])
    with pytest.raises(InputError, match="apt install bubblewrap"):
        grade("code", ADD, TESTS, sandbox=command)


def test_a_command_that_isolates_nothing_is_refused():
    settings = GraderSettings(name="code", sandbox=[sys.executable], processes=100_000)
    with pytest.raises(InputError, match="shows this machine's files"):
        check_ready(settings, ["a"], [""], [TESTS])
