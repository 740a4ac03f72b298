"""Finds the program in a response. Source is parsed here, and never run."""

import ast
import re
import textwrap
import warnings
from threading import Lock

MAX_PROSE_LINES = 200

DECLARATIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)

_FENCE = re.compile(r"```[ \t]*([\w+]*)[^\n`]*\n(.*?)(^[ \t]*```|```[ \t]*$|\Z)", re.M | re.S)
_DEFINED = re.compile(r"^(?:(?:async )?def|class) (\w+)", re.MULTILINE)
_FIRST_CODE = re.compile(r"^(?:def |class |import |from \S+ import |@|\w+(?:, *\w+)* ?= )", re.M)
_READS_INPUT = re.compile(r"\binput\b|stdin|\b(?:open|read)\(0")
# Neither the warning filters nor, in Python 3.11, the parser's recursion count is thread-safe.
_PARSING = Lock()


def parse(source: str) -> ast.Module | None:
    """Returns the syntax tree, or None if the source does not parse."""
    with _PARSING, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def script(response: str) -> str:
    """Returns the last block that reads input; later ones tend to show sample output."""
    blocks = _blocks(response) or [_unfenced(response)]
    with_input = [block for block in blocks if _READS_INPUT.search(block)]
    return textwrap.dedent((with_input or blocks)[-1])


def functions(response: str, setup: str, tests: str) -> str:
    """Returns the last block that defines what the tests call, or a body to complete `setup`."""
    fenced = _blocks(response)
    blocks = [textwrap.dedent(block) for block in fenced] or [_unfenced(response)]
    called = set(re.findall(r"\w+", tests)) - set(_DEFINED.findall(tests))
    for index, block in reversed(list(enumerate(blocks))):
        defined = set(_DEFINED.findall(block))
        if defined & called:
            helpers = [earlier for earlier in blocks[:index] if _only_adds_to(earlier, defined)]
            return "\n".join([*helpers, block])
    body = fenced[0] if fenced else response
    if _DEFINED.search(setup) and (completed := _completed(setup, body)):
        return completed
    return blocks[0]


def _blocks(response: str) -> list[str]:
    return [
        fence[2]
        for fence in _FENCE.finditer(response)
        if fence[1].lower() in ("", "py", "python", "python3") and fence[2].strip()
        # A lone bare fence after code closes a block that the prompt opened.
        if fence[1] or fence[3] or not parse(_unfenced(response[: fence.start()]) or "(")
    ]


def _only_adds_to(block: str, defined: set[str]) -> bool:
    tree = parse(block)
    declares = tree is not None and all(isinstance(node, DECLARATIONS) for node in tree.body)
    return declares and defined.isdisjoint(_DEFINED.findall(block))


def _unfenced(response: str) -> str:
    if parse(response):
        return response
    first = _FIRST_CODE.search(response)
    return (first and _without_trailing_prose(response[first.start() :])) or response.strip()


def _completed(setup: str, body: str) -> str | None:
    head = setup.rstrip() + "\n"
    body = body.lstrip("\n")
    # Stripping a response unindents its first line alone; some models unindent every line.
    bodies = [body] if body.startswith((" ", "\t")) else ["    " + body]
    if not body.startswith((" ", "\t")) and parse(body):
        bodies.insert(0, textwrap.indent(body, "    "))
    whole = (head + candidate for candidate in bodies if parse(head + candidate))
    return next(whole, None) or _without_trailing_prose(head + bodies[-1])


def _without_trailing_prose(source: str) -> str | None:
    """The longest part that parses and ends before an unindented line."""
    ends = [line.start() for line in re.finditer(r"(?<=\n)\S", source)] + [len(source)]
    parts = (source[:end] for end in reversed(ends[-MAX_PROSE_LINES:]))
    return next(filter(parse, parts), None)
