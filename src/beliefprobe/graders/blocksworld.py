"""Blocksworld under PlanBench's disguised names: reading a problem, and executing a plan."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from beliefprobe.graders.base import Unusable

Atom = tuple[str, ...]
"""A fact or a step: its name, then its objects."""

# Each word of the Mystery and Mystery 2 vocabularies, by its plain meaning.
ACTIONS = {
    **{"attack": "pick up", "succumb": "put down", "overcome": "stack", "feast": "unstack"},
    **{"illuminate": "pick up", "silence": "put down", "distill": "stack", "divest": "unstack"},
}
PREDICATES = {
    **{"pain": "holding", "harmony": "free", "province": "clear", "craves": "on"},
    **{"pulse": "holding", "nexus": "free", "essence": "clear", "harmonizes": "on"},
    **{"planet": "on table", "aura": "on table"},
}
OBJECT = r"\b(?:[a-z]\d*|\d+)\b"

_FACT_ARITY = {"free": 0, "holding": 1, "clear": 1, "on table": 1, "on": 2}
_STATEMENT = re.compile(
    r"as initial conditions i have that\b(.+?)my goal is (?:to have that|for the following "
    r"to be true)\b([^.\[]+)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Problem:
    """The facts that hold at the start, and those that must hold at the end."""

    start: frozenset[Atom]
    goal: frozenset[Atom]


class _Change(NamedTuple):
    needed: set[Atom]
    """The facts that a step needs, all of which it uses up."""
    added: set[Atom]


def read_problem(prompt: str) -> Problem:
    """Parses the prompt's last problem; earlier ones are worked examples."""
    text = prompt.lower()
    statement = _STATEMENT.match(text, max(text.rfind("as initial conditions"), 0))
    if not statement:
        raise Unusable(
            "the prompt needs 'As initial conditions I have that, ... My goal is to have that ...'"
        )
    problem = Problem(_facts(statement[1]), _facts(statement[2]))
    if not problem.start or not problem.goal:
        raise Unusable("the prompt's start or goal is empty")
    return problem


def _facts(listing: str) -> frozenset[Atom]:
    return frozenset(_fact(part) for part in re.split(r",|\band\b", listing) if part.strip(" :.\n"))


@lru_cache(maxsize=4096)
def _fact(phrase: str) -> Atom:
    meanings = [PREDICATES[word] for word in re.findall("[a-z]+", phrase) if word in PREDICATES]
    objects = re.findall(OBJECT, phrase.replace("_", " "))
    if len(meanings) != 1 or len(objects) != _FACT_ARITY[meanings[0]]:
        raise Unusable(f"'{phrase.strip()}' in the prompt is not a Mystery Blocksworld fact")
    return (meanings[0], *objects)


def find_fault(problem: Problem, plan: list[Atom]) -> str | None:
    """Says why the plan fails; None if every step can be taken and the goal then holds."""
    state = problem.start
    for number, step in enumerate(plan, start=1):
        change = _change(step)
        if change is None or not change.needed <= state:
            return f"step {number} ({' '.join(step)}) cannot be taken"
        state = (state - change.needed) | change.added
    return None if problem.goal <= state else "the goal is not reached"


def _change(step: Atom) -> _Change | None:
    """None for a step with an unknown action, or the wrong number of objects."""
    action = ACTIONS.get(step[0])
    held: set[Atom]
    placed: set[Atom]
    match action, step[1:]:
        case "pick up" | "put down", (block,):
            held, placed = {("holding", block)}, {("on table", block)}
        case "stack" | "unstack", (block, below):
            held, placed = {("holding", block), ("clear", below)}, {("on", block, below)}
        case _:
            return None
    placed |= {("clear", block), ("free",)}
    return _Change(placed, held) if action in ("pick up", "unstack") else _Change(held, placed)
