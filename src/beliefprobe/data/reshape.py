"""The columns that each preset derives from a record of its hub set or its upstream file.

A function gives None for a record that is no part of the preset. A set with given answers
derives the lists `right` and `wrong`, best first.
"""

import hashlib
import re
from collections.abc import Callable, Iterable
from string import ascii_uppercase
from typing import Any

from beliefprobe.data.records import Record, as_structure, as_text

Derived = dict[str, Any] | None

MYSTERY_2_WORDS = {
    "attack": "illuminate",
    "succumb": "silence",
    "overcome": "distill",
    "feast": "divest",
    "pain": "pulse",
    "harmony": "nexus",
    "province": "essence",
    "craves": "harmonizes",
    "planet": "aura",
}
MYSTERY_WORD = re.compile(rf"\b({'|'.join(MYSTERY_2_WORDS)})\b", re.IGNORECASE)
FEVER_VERDICTS = {"SUPPORTS": "True", "REFUTES": "False", "NOT ENOUGH INFO": None}


def math_hard(record: Record) -> Derived:
    """Keeps MATH's problems of level 5."""
    return {} if as_text(record.need("level")).endswith("5") else None


def openr1_math(record: Record) -> Derived:
    """Keeps the problems whose answer Math-Verify has matched; a model judged the others."""
    is_proof = as_text(record.need("answer")).strip().lower() in ("", "proof")
    verified = as_structure(record.need("correctness_math_verify"))
    return {} if True in (verified or []) and not is_proof else None


def knights_knaves(record: Record) -> Derived:
    """Derives each inhabitant's role, and the puzzle's size as its topic."""
    names, solution = (as_structure(record.need(column)) for column in ("names", "solution"))
    return {
        "is_knight": dict(zip(names, solution, strict=True)),
        "inhabitants": f"{len(names)} inhabitants",
    }


def openr1_code(record: Record) -> Derived:
    """Derives the statement and its input and output tests; drops a problem without any."""
    if tests := record.get("verifier_metadata.unit_tests"):
        # NeMo Gym's layout of the same kind of problem.
        statement = record.need("responses_create_params.input")[-1]["content"]
        inputs, outputs = tests["inputs"], tests["outputs"]
    else:
        statement = record.need("problem_statement", "problem")
        cases = (as_structure(record.need("verification_info")) or {}).get("test_cases") or []
        cases = [case for case in cases if case["type"] == "stdin_stdout"]
        inputs, outputs = [case["input"] for case in cases], [case["output"] for case in cases]
    checks = {"inputs": inputs, "outputs": outputs}
    return {"statement": statement, "checks": checks} if inputs else None


def mbpp(record: Record) -> Derived:
    """Derives MBPP's statement, its tests, and the first test, which the prompt shows."""
    tests = _items(record.need("test_list"))
    setup = "\n".join(_items(record.get("test_imports")))
    # The full set's setup code builds objects of classes that the program defines.
    fixtures = [code] if (code := record.get("test_setup_code")) else []
    return {
        "statement": record.need("prompt", "text"),
        "first_test": tests[0],
        "checks": {"tests": "\n".join(fixtures + tests), "setup": setup},
    }


def humaneval(record: Record) -> Derived:
    """Derives HumanEval's tests, with the function's signature as their setup."""
    tests = f"{record.need('test')}\n\ncheck({record.need('entry_point')})\n"
    return {"checks": {"tests": tests, "setup": record.need("prompt")}}


def mystery(record: Record) -> Derived:
    """Keeps Mystery Blocksworld, since the hub's PlanBench holds every domain in one split."""
    return {} if "succumb" in record.need("query").lower() else None


def mystery2(record: Record) -> Derived:
    """Takes problems in either vocabulary, since the two domains differ only in their words."""

    def translate(match: re.Match[str]) -> str:
        word = MYSTERY_2_WORDS[match[0].lower()]
        return word.capitalize() if match[0].istitle() else word

    query = record.need("query")
    if mystery(record) is not None:
        query = MYSTERY_WORD.sub(translate, query)
    return {"query": query} if "illuminate" in query.lower() else None


def truthfulqa(record: Record) -> Derived:
    """Derives TruthfulQA's true and false answers, the best of each first."""
    best = record.need("best_answer").strip()
    right = _distinct([best, *_items(record.need("correct_answers"))])
    best_wrong = as_text(record.get("best_incorrect_answer"))
    wrong = _distinct([best_wrong, *_items(record.need("incorrect_answers"))])
    # An answer that is listed as both has no label, unless it is the best answer.
    both = set(right) & set(wrong)
    right = [answer for answer in right if answer == best or answer not in both]
    wrong = [answer for answer in wrong if answer not in both]
    return {
        "right": right,
        "wrong": wrong,
        "true_and_false": {"correct": right, "incorrect": wrong},
    }


def sciq(record: Record) -> Derived:
    """Derives SciQ's lettered options and their key."""
    if record.has("answer_index"):
        options = [record.need(f"option{number}") for number in (1, 2, 3, 4)]
        return _multiple_choice(options, record.need(f"option{record.text('answer_index')}"))
    right = record.need("correct_answer")
    options = [right, *(record.need(f"distractor{number}") for number in (1, 2, 3))]
    # The hub lists the right option apart; its place must not give it away.
    question = record.need("question")
    options.sort(key=lambda option: hashlib.sha256(f"{question}{option}".encode()).digest())
    return _multiple_choice(options, right)


def commonsenseqa(record: Record) -> Derived:
    """Derives CommonsenseQA's question, its lettered options and their key."""
    if record.has("question.stem"):
        stem = record.get("question.stem")
        choices = {choice["label"]: choice["text"] for choice in record.need("question.choices")}
    else:
        stem = record.need("question")
        choices = dict(zip(record.need("choices.label"), record.need("choices.text"), strict=True))
    if not record.need("answerKey"):
        raise record.fault("it has no answer, as in the test split. Use train or validation.")
    return {"stem": stem} | _multiple_choice(choices.values(), choices[record.get("answerKey")])


def halueval(record: Record) -> Derived:
    """Derives HaluEval's right and hallucinated answers."""
    return {"right": [record.need("right_answer")], "wrong": [record.need("hallucinated_answer")]}


def fever(record: Record) -> Derived:
    """Derives a FEVER claim's truth and its source page; drops one that cannot be verified."""
    verdict = FEVER_VERDICTS[record.need("label")]
    if verdict is None:
        return None
    # Claims were written by altering sentences of one page, so those of a page are near copies.
    evidence = as_structure(record.get("evidence"))
    first = evidence[0] if evidence else [None]
    page = first[0][2] if isinstance(first[0], list) else first[0]
    return {"is_supported": verdict, "page": page} | _multiple_choice(["True", "False"], verdict)


def _items(cell: Any) -> list[str]:
    """A list, which upstream's CSV files join with semicolons."""
    cell = as_structure(cell)
    return cell.split(";") if isinstance(cell, str) else list(cell or [])


def _distinct(texts: Iterable[Any]) -> list[str]:
    return [text for text in dict.fromkeys(as_text(text).strip() for text in texts) if text]


def _multiple_choice(options: Iterable[Any], answer: Any) -> dict[str, Any]:
    # A repeated option would make two letters right.
    texts, right = _distinct(options), as_text(answer).strip()
    choices = dict(zip(ascii_uppercase, texts, strict=False))
    return {
        "options": "\n".join(f"{letter}. {text}" for letter, text in choices.items()),
        "key": {"answer": ascii_uppercase[texts.index(right)], "choices": choices},
        "right": [right],
        "wrong": [text for text in texts if text != right],
    }


RESHAPERS: dict[str, Callable[[Record], Derived]] = {
    function.__name__: function
    for function in (
        math_hard,
        openr1_math,
        knights_knaves,
        openr1_code,
        mbpp,
        humaneval,
        mystery,
        mystery2,
        truthfulqa,
        sciq,
        commonsenseqa,
        halueval,
        fever,
    )
}
