"""Python programs, run in a sandbox against unit tests or against inputs and outputs."""

import ast
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders import programs, sandbox
from beliefprobe.graders.base import Case, Grade, Unusable, decode_json
from beliefprobe.graders.sandbox import Program

WAITS_ON_PROCESSES = True
DECIMAL_TOLERANCE = 1e-6

_FORMS = (
    'it needs assert lines, {"tests": "...", "setup": "..."}, '
    'or {"inputs": [...], "outputs": [...]} with one text of each for every test'
)


@dataclass(frozen=True)
class UnitTests:
    """Python source that tests a program, and source that runs before the program."""

    tests: str
    setup: str


Exchanges = list[tuple[str, str]]


def check_setup(settings: GraderSettings) -> None:
    """Refuses a sandbox that does not run programs, or does not confine them."""
    sandbox.check(settings)


def read_reference(reference: Any, prompt: str) -> UnitTests | Exchanges:
    """Returns the unit tests, or the pairs of input and expected output."""
    reference = decode_json(reference)
    fields = reference if isinstance(reference, dict) else {"tests": reference}
    fields = {key: value for key, value in fields.items() if value is not None}
    match fields:
        case {"inputs": [*inputs], "outputs": [*outputs], **rest} if not rest:
            if inputs and len(inputs) == len(outputs):
                return list(zip(map(_lines, inputs), map(_lines, outputs), strict=True))
        case {"tests": tests, **rest} if rest.keys() <= {"setup"}:
            return _unit_tests(_lines(tests), _lines(rest.get("setup", "")))
    raise Unusable(_FORMS)


def grade(case: Case, settings: GraderSettings) -> Grade:
    """Runs the response's program in the sandbox. It is correct if it passes every test."""
    expected = read_reference(case.reference, case.prompt)
    if not case.response.strip():
        return Grade(False, None, "no program")
    if isinstance(expected, UnitTests):
        source = programs.functions(case.response, expected.setup, expected.tests)
        program = Program(source, _runnable(expected.setup), expected.tests)
        fault = sandbox.execute(program, settings).fault
    else:
        source = programs.script(case.response)
        fault = _first_failure(source, expected, settings)
    return Grade(fault is None, source, fault or "passes every test")


def _lines(given: Any) -> str:
    lines = given if isinstance(given, list) else [given]
    if not all(isinstance(line, str) for line in lines):
        raise Unusable(_FORMS)
    return "\n".join(lines)


@lru_cache(maxsize=1024)
def _unit_tests(tests: str, setup: str) -> UnitTests:
    tree = programs.parse(tests)
    if tree is None:
        raise Unusable("the tests are not valid Python")
    run = (statement for statement in tree.body if not isinstance(statement, programs.DECLARATIONS))
    if not any(isinstance(node, ast.Assert | ast.Call) for top in run for node in ast.walk(top)):
        raise Unusable("the tests assert and call nothing, so any program would pass")
    if setup and not programs.parse(_runnable(setup)):
        raise Unusable("the setup is not valid Python")
    return UnitTests(tests, setup)


def _runnable(setup: str) -> str:
    """The setup, with a body for the signature that it may end on."""
    return setup + "\n    pass" if setup.rstrip().endswith(":") else setup


def _first_failure(source: str, exchanges: Exchanges, settings: GraderSettings) -> str | None:
    for number, (given, expected) in enumerate(exchanges, start=1):
        outcome = sandbox.execute(Program(source, stdin=given), settings)
        if outcome.fault or not _same_output(outcome.stdout, expected):
            return f"test {number}: {outcome.fault or 'wrong output'}"
    return None


def _same_output(printed: str, expected: str) -> bool:
    ours, theirs = _tokens(printed), _tokens(expected)
    return len(ours) == len(theirs) and all(map(_same_token, ours, theirs))


def _tokens(output: str) -> list[str]:
    return [
        token for line in output.splitlines() if line.strip() for token in [*line.split(), "\n"]
    ]


def _same_token(printed: str, expected: str) -> bool:
    if re.fullmatch(r"-?\d+\.\d+", expected) and re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", printed):
        return math.isclose(
            float(printed), float(expected), rel_tol=DECIMAL_TOLERANCE, abs_tol=DECIMAL_TOLERANCE
        )
    return printed == expected
