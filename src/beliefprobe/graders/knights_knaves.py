"""Knights and Knaves: the response must end with every inhabitant in the right role."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders.base import Case, Grade, Unusable, decode_json
from beliefprobe.graders.responses import marked_answers

Roles = dict[str, bool]

_SOLUTION = re.compile(r"(\w[\w'-]*) is an? (?i:(knight|knave))\b")
_MARKUP = re.compile(r"\\(?:text\w*|boxed)|[*_`${}\[\]]")
_NOT_ASSERTED = re.compile(
    r"\b(?:if|assum\w+|suppos\w+|whether|either)\b[^.\n]*"
    r"|\b(?:said|says?|saying|claims?|claimed|statement)\b"
    r"(?:[,:]? [\"\u201c][^\"\u201d\n]*|[^.,\n]*)",
    re.IGNORECASE,
)


def read_reference(reference: Any, prompt: str) -> Roles:
    """Returns whether each inhabitant is a knight, from a mapping or a written solution."""
    roles = decode_json(reference)
    if isinstance(roles, str):
        roles = {name: role.lower() == "knight" for name, role in _SOLUTION.findall(roles)}
    if isinstance(roles, dict):
        # Parquet gives every row the names of all rows, with null for those not in it.
        roles = {name: role for name, role in roles.items() if role is not None}
        if roles and all(isinstance(role, bool) for role in roles.values()):
            return roles
    raise Unusable('it needs {"Ann": true, "Bob": false} or \'Ann is a knight, Bob is a knave\'')


def grade(case: Case, settings: GraderSettings) -> Grade:
    """Grades the roles that the response ends with. All must be given, and right."""
    expected = read_reference(case.reference, case.prompt)
    roles = _final_roles(case.response, expected.keys())
    answer = ", ".join(
        f"{name} is a {'knight' if roles[name] else 'knave'}" for name in expected if name in roles
    )
    if missing := [name for name in expected if name not in roles]:
        return Grade(False, answer or None, f"no role for {', '.join(missing)}")
    if wrong := [name for name in expected if roles[name] != expected[name]]:
        return Grade(False, answer, f"the wrong role for {', '.join(wrong)}")
    return Grade(True, answer, "every role is right")


def _final_roles(response: str, inhabitants: Iterable[str]) -> Roles:
    """The roles under the last answer marker, or else the last role given to each inhabitant."""
    names = {name.casefold(): name for name in inhabitants}
    for marked in marked_answers(response)[:1]:
        stated = list(_assignments(marked.partition("\n\n")[0], names))
        if len(dict(stated)) == len(names):
            return dict(stated)
    return dict(_assignments(response, names))


def _assignments(text: str, names: dict[str, str]) -> Iterator[tuple[str, bool]]:
    name = rf"\b(?:{'|'.join(map(re.escape, names))})\b"
    group = rf"{name}(?:(?:,? and |, ){name})*"
    pattern = (
        rf"(?P<subjects>{group})(?: (?:is|are|must be|has to be)|\"? ?[:|=(\u2013\u2014-]+>?) ?\"?"
        r"(?:(?:both|all|also|indeed) )?(?P<negated>not )?(?:an? |the )?(?P<role>knight|knave)s?\b"
        r"(?! or\b|/|:| (?:is|are)\b)"
        rf"|\b(?P<heading>knight|knave)s?(?: is| are|:):? (?P<members>{group})(?! (?:is|are)\b)"
    )
    asserted = _NOT_ASSERTED.sub("", re.sub(r"[ \t]+", " ", _MARKUP.sub("", text)))
    for found in re.finditer(pattern, asserted.casefold()):
        is_knight = ((found["role"] or found["heading"]) == "knight") != bool(found["negated"])
        for member in re.findall(name, found["subjects"] or found["members"]):
            yield names[member], is_knight
