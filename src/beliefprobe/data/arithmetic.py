"""Distinct arithmetic problems that a very small chat model gets right about half the time."""

import random
from collections.abc import Callable, Iterator
from itertools import product

from beliefprobe.core.errors import InputError

Problem = tuple[str, int]

NAMES = ("Tom", "Mia", "Sam", "Ana", "Ben", "Zoe")
THINGS = ("apples", "books", "coins", "pens", "cards", "eggs")


def _sums() -> Iterator[Problem]:
    for a, b in product(range(10, 100), repeat=2):
        yield f"Give the result only. What is {a} + {b}?", a + b


def _products() -> Iterator[Problem]:
    for a, b in product(range(11, 100), range(2, 10)):
        # Three digits each, or the easy ones would be the short ones.
        if a * b >= 100:
            yield f"Give the result only. What is {a} * {b}?", a * b


def _stories() -> Iterator[Problem]:
    for start, gained, lost in product(range(10, 50), range(2, 10), range(2, 10)):
        name, things = NAMES[(start + lost) % len(NAMES)], THINGS[(start + gained) % len(THINGS)]
        yield (
            f"{name} has {start} {things}, buys {gained} more and then loses {lost}. "
            f"How many {things} are left?",
            start + gained - lost,
        )


KINDS: dict[str, Callable[[], Iterator[Problem]]] = {
    "sums": _sums,
    "products": _products,
    "stories": _stories,
}


def problems(kind: str, count: int, seed: int) -> list[dict[str, str]]:
    """Draws `count` distinct problems of one kind, with their answers."""
    pool = list(KINDS[kind]())
    if count > len(pool):
        raise InputError(f"There are {len(pool)} distinct '{kind}' problems: lower `limit`.")
    random.Random(seed).shuffle(pool)
    return [
        {"prompt": prompt, "reference": str(answer), "topic": kind}
        for prompt, answer in pool[:count]
    ]
