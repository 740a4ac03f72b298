import gzip
import json

import pytest

from beliefprobe.config.grader import GraderSettings
from beliefprobe.core.errors import InputError
from beliefprobe.graders.base import Case
from beliefprobe.graders.run import check_ready, grade_all

pytestmark = pytest.mark.usefixtures("bubblewrap")

ADD = "def add(a, b):\n    return a + b\n"
SUBTRACT = ADD.replace("+", "-")
ASSERTS = ["assert add(1, 2) == 3", "assert add(0, 0) == 0"]
UNITTEST = """import unittest
class Sums(unittest.TestCase):
    def test(self):
        self.assertEqual(add(1, 2), 3)
if __name__ == "__main__":
    unittest.main()"""
DOUBLING = {"inputs": ["2\n1\n2\n", "1\n5\n"], "outputs": ["2\n4\n", "10\n"]}


def fenced(source):
    return f"```python\n{source}\n```\n"


@pytest.mark.parametrize(
    ("response", "correct"),
    [
        (ADD, True),
        (f"Here it is:\n{ADD}\nIt adds the two numbers.", True),
        (f"Sure!\n{fenced(ADD)}Use it so:\n{fenced('print(add(x, y))')}", True),
        (f"{fenced(SUBTRACT)}Fixed:\n{fenced(ADD)}", True),
        (fenced("import operator") + fenced("def add(a, b): return operator.add(a, b)"), True),
        (f"```python\n{ADD}", True),
        (f"{ADD}```\nThat is all.", True),
        (f"{ADD}if __name__ == '__main__':\n    print(add(int(input()), 1))", True),
        (f"{fenced(ADD)}Or rather:\n{fenced(SUBTRACT)}", False),
        ("def add(a, b:", False),
        ("I cannot do that.", False),
        ("", False),
    ],
)
def test_finds_the_program(grade, response, correct):
    assert grade("code", response, ASSERTS).correct == correct


@pytest.mark.parametrize(
    "reference", ["\n".join(ASSERTS), json.dumps(ASSERTS), {"tests": ASSERTS}, UNITTEST]
)
def test_reference_forms(grade, reference):
    assert grade("code", ADD, reference).correct
    assert not grade("code", SUBTRACT, reference).correct


@pytest.mark.parametrize("docstring", ['    """The sum."""\n', ""])
@pytest.mark.parametrize(
    "response",
    [
        "    total = same(a)\n    return total + b\n",
        "total = same(a)\n    return total + b",
        "total = same(a)\nreturn total + b",
        "if a:\n        return a + b\n    return b",
        "    return a + b\n\nThat's the body.",
        "    return a + b\n```\nThat's the body.",
        fenced("    return a + b"),
        fenced("def add(a, b):\n    return same(a) + b"),
    ],
)
def test_a_body_or_a_whole_function_completes_the_setup(grade, docstring, response):
    setup = f"def same(x):\n    return x\n\ndef add(a, b):\n{docstring}"
    assert grade("code", response, {"setup": setup, "tests": ASSERTS}).correct


@pytest.mark.parametrize(
    ("source", "correct"),
    [
        ("for _ in range(int(input())): print(2 * int(input()), '')", True),
        ("for n in open(0).read().split()[1:]: print(2 * int(n))\nexit()", True),
        ("if __name__ == '__main__':\n  for n in [*open('/dev/stdin')][1:]: print(2*int(n))", True),
        ("input(); print(2 * int(input()))", False),
        ("for _ in range(int(input())): print(2 * int(input()))\nprint(0)", False),
        ("for _ in range(int(input())): print(2 * int(input()))\nexit(1)", False),
        ("print(2); print(4)", False),
        ("raise SystemExit(0)", False),
    ],
)
def test_all_output_must_match_with_none_missing(grade, source, correct):
    assert grade("code", fenced(source) + "It prints:\n```\n2\n```", DOUBLING).correct == correct


def test_decimals_match_to_a_tolerance(grade):
    third = {"inputs": [""], "outputs": ["0.333333333"]}
    assert grade("code", "print(1 / 3)", third).correct
    assert not grade("code", "print(0.33)", third).correct


@pytest.mark.parametrize(
    "reference",
    [
        None,
        "42",
        "assert add(",
        "def check(f):\n    assert f(1, 2) == 3",
        {"tests": ASSERTS, "setpu": ""},
        {"tests": ASSERTS, "setup": "import"},
        {"inputs": [], "outputs": []},
        {"inputs": ["1"], "outputs": ["1", "2"]},
    ],
)
def test_an_unusable_reference_names_its_row(reference):
    with pytest.raises(InputError, match="Row 'q7'"):
        check_ready(GraderSettings(name="code"), ["q7"], [""], [reference])


def test_a_failing_setup_is_an_error(grade):
    with pytest.raises(InputError, match=r"setup fails.*no_such_module"):
        grade("code", ADD, {"setup": "import no_such_module", "tests": ASSERTS})


def mbpp(folder):
    for task in json.loads((folder / "mbpp/sanitized-mbpp.json").read_text()):
        yield fenced(task["code"]), {"setup": task["test_imports"], "tests": task["test_list"]}


def humaneval(folder):
    with gzip.open(folder / "humaneval/HumanEval.jsonl.gz") as lines:
        for task in map(json.loads, lines):
            tests = f"{task['test']}\ncheck({task['entry_point']})"
            yield task["canonical_solution"], {"setup": task["prompt"], "tests": tests}


@pytest.mark.parametrize(("read", "count"), [(mbpp, 427), (humaneval, 164)])
def test_published_solutions_pass_and_swapped_ones_fail(public_data, read, count):
    tasks = list(read(public_data))
    own = [Case("", solution, reference) for solution, reference in tasks]
    swapped = [Case("", tasks[i - 1][0], tasks[i][1]) for i in range(0, count, 8)]
    grades = list(grade_all(GraderSettings(name="code", seconds=30), own + swapped, workers=2))
    assert [result.correct for result in grades] == [True] * count + [False] * len(swapped)
