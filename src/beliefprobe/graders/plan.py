"""Mystery Blocksworld: executes the response's last plan from the start given in the prompt."""

import re
from dataclasses import dataclass, field
from typing import Any

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders.base import Case, Grade
from beliefprobe.graders.blocksworld import (
    ACTIONS,
    OBJECT,
    Atom,
    Problem,
    find_fault,
    read_problem,
)

_ACTION = rf"({'|'.join(ACTIONS)})\b"
_LINE = re.compile(
    r"(?P<indent>\s*)(?P<bullet>[-+\u2022#> ]*)"
    r"(?:(?:step |action )?(?P<number>\d+)\b[.):]* *-? *)?(?P<text>.*)"
)
_LEAD_IN = r"\W*(?:(?:first|then|next|finally|now|action|perform|execute|apply|use|the)\b\W*)*"
_FILLER = r"(?:\W|\b(?:action|with|on|onto|from|another|other|objects?|blocks?|and)\b)"
_STEP = re.compile(
    rf"{_LEAD_IN}{_ACTION}{_FILLER}*({OBJECT})(?:(?![.:;]|\) | \(| -){_FILLER})*({OBJECT})?"
)
_NEXT_STEP = re.compile(rf"(?:[,;.]|->|\u2192| then| and)\s*(?={_LEAD_IN}{_ACTION})")


@dataclass
class _Listing:
    style: tuple[int, str]
    """Its lines' indent and kind of marker."""
    steps: list[Atom] = field(default_factory=list)


def read_reference(reference: Any, prompt: str) -> Problem:
    """Returns the problem that the prompt states.

    Any valid plan counts, so no reference is read.
    """
    return read_problem(prompt)


def grade(case: Case, settings: GraderSettings) -> Grade:
    """Grades the last plan as correct if every step can be taken and the goal then holds."""
    problem = read_problem(case.prompt)
    plan = _last_plan(case.response)
    if not plan:
        return Grade(False, None, "no plan")
    fault = find_fault(problem, plan)
    answer = "\n".join(f"({' '.join(step)})" for step in plan)
    return Grade(fault is None, answer, fault or "the plan reaches the goal")


def _last_plan(response: str) -> list[Atom]:
    # A base model runs on with problems of its own.
    text = re.split(r"\[plan end\]\s*\[statement\]", response.lower())[0]
    text = text.rpartition("[plan end]")[0] or text
    text = re.sub(r"^([^\S\n]*)\* ", r"\1- ", text.rpartition("[plan]")[2], flags=re.MULTILINE)
    text = re.sub(r"\\text\w*|[*`\"$\\{}]|</?answer>", "", text).replace("_", " ")
    listings = _listings(text)
    # A lone step after a plan is a remark on it.
    plans = [listing for listing in listings if len(listing.steps) > 1] or listings
    return plans[-1].steps if plans else []


def _listings(text: str) -> list[_Listing]:
    """Runs of steps in one style. Models draft, explain and sum up, each in a list of its own."""
    listings: list[_Listing] = []
    interrupted = False
    matches = (_LINE.match(line) for line in text.splitlines() if line.strip())
    for line in filter(None, matches):
        indent = len(line["indent"])
        style = (indent, "number" if line["number"] else line["bullet"].strip())
        steps = _steps(line["text"])
        current = listings[-1] if listings else None
        if current and indent > current.style[0] + 1 and not interrupted:
            continue
        if not steps:
            interrupted |= style in [(0, ""), (0, "###")] or line["number"] == "1"
            continue
        restarts = line["number"] == "1" or (interrupted and not line["number"])
        if current is None or current.style[1] != style[1] or restarts:
            listings.append(current := _Listing(style))
        if line["number"]:
            del current.steps[max(int(line["number"][:6]) - 1, 1) :]
        current.steps += steps
        interrupted = False
    return listings


def _steps(text: str) -> list[Atom]:
    """The steps that a line opens with; a comment may follow them."""
    steps = []
    # Every second item is the action that the pattern's lookahead captured.
    for part in _NEXT_STEP.split(text)[::2]:
        if re.fullmatch(_LEAD_IN, part):
            continue
        step = _STEP.match(part)
        if not step:
            break
        steps.append(tuple(filter(None, step.groups())))
        if re.search(r"\w", part[step.end() :]):
            break
    return steps
