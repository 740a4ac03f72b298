"""One record of any source, and its cells as text."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from beliefprobe.core.errors import InputError, suggest

ABSENT: Any = object()
REPEATED: Any = object()
"""Stands for the cells of several columns with one name."""
MAX_DEPTH = 100
# About 2.5 million tokens. Tokenising takes over 100 bytes of memory a character.
MAX_TEXT_CHARACTERS = 10_000_000
NESTED = (list, dict, tuple)

Pairs = Sequence[tuple[str, Any]]


class TooDeep(InputError):
    """A cell's lists or objects are nested more than `MAX_DEPTH` deep."""

    def __init__(self) -> None:
        super().__init__(f"lists or objects are nested more than {MAX_DEPTH} deep. Flatten them.")


def keyword(text: str) -> str:
    """Normalises a typed word's case, width and spacing, and drops a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Normalises a column's name, so that `Best Answer` is `best_answer`."""
    return re.sub(r"[ _-]+", "_", keyword(name))


def as_text(value: Any) -> str:
    """Returns a cell as text: empty if it is missing, and JSON for a list or mapping."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    # Spreadsheets, and tables with gaps, hold whole numbers as floats.
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    # Some Parquet writers store text as bytes.
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def is_too_deep(value: Any) -> bool:
    """Says whether lists or mappings are nested more than `MAX_DEPTH` deep."""
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (holder.values() if isinstance(holder, dict) else holder for holder in level)
        level = [item for items in inner for item in items if isinstance(item, NESTED)]
        if not level:
            return False
    return True


def as_structure(value: Any) -> Any:
    """Parses the list or mapping that a cell spells in JSON or Python; else returns the cell."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            try:
                with warnings.catch_warnings(action="ignore"):
                    parsed = parse(value.strip())
            except (RecursionError, MemoryError) as error:
                # Python's own parser reports its stack's overflow as a MemoryError.
                raise TooDeep from error
            except (ValueError, SyntaxError, TypeError):
                continue
            if isinstance(parsed, list | dict):
                if is_too_deep(parsed):
                    raise TooDeep
                return parsed
    return value


@dataclass(frozen=True, slots=True)
class Record:
    """One row's cells by column name, and its place in the source for error messages.

    A column is found whatever its case and spacing, and a dotted name reaches into a nested cell.
    """

    origin: str
    cells: dict[str, Any]
    as_written: Pairs | None = None
    """Each column's name and cell in the file's order, where `cells` differs from that."""

    def __post_init__(self) -> None:
        if is_too_deep(self.cells):
            raise self.fault(str(TooDeep()))

    @classmethod
    def of(cls, origin: str, pairs: Pairs, as_written: Pairs | None = None) -> "Record":
        """Makes a record of names and cells. A name that is repeated cannot be read."""
        cells = dict(pairs)
        if len(cells) == len(pairs):
            return cls(origin, cells, as_written)
        if is_too_deep([cell for _, cell in pairs]):
            raise InputError(f"{origin}: {TooDeep()}")
        counts = Counter(name for name, _ in pairs)
        cells |= {name: REPEATED for name, count in counts.items() if count > 1}
        return cls(origin, cells, as_written or pairs)

    def fault(self, problem: str) -> InputError:
        """Makes an error that names this record's place."""
        return InputError(f"{self.origin}: {problem}")

    def written(self) -> list[tuple[str, str]]:
        """Returns every column's name and text, fit to be written to a file again."""
        pairs = [(name, as_text(cell)) for name, cell in self.as_written or self.cells.items()]
        self.check_characters("".join(name + text for name, text in pairs))
        return pairs

    def check_characters(self, text: str) -> None:
        """Refuses half of a surrogate pair, which JSON can spell and no tokenizer takes."""
        try:
            text.encode()
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise self.fault(
                f"{half} is half of a character, such as a cut emoji. Remove it."
            ) from error

    def bounded(self, column: str, text: str) -> str:
        """Passes on a column's text, unless it is longer than any model reads."""
        if len(text) > MAX_TEXT_CHARACTERS:
            raise self.fault(
                f"'{column}' has {len(text):,} characters, and the limit is "
                f"{MAX_TEXT_CHARACTERS:,}. Shorten it, or remove the row."
            )
        return text

    def has(self, column: str) -> bool:
        """Says whether the record has this column, even if its cell is empty."""
        return self._find(self.cells, column) is not ABSENT

    def get(self, column: str) -> Any:
        """Returns a column's cell, or None if the record lacks it."""
        value = self._find(self.cells, column)
        return None if value is ABSENT else value

    def structure(self, column: str) -> Any:
        """Returns a cell, or the list or mapping that it spells."""
        return self._parsed(self.get(column))

    def need(self, *columns: str) -> Any:
        """Returns the cell of the first of these columns that the record has, or refuses it."""
        for column in columns:
            if self.has(column):
                return self.get(column)
        raise self.fault(f"there is no column '{columns[0]}'. {suggest(columns[0], self.names())}")

    def text(self, column: str) -> str:
        """Returns a cell as text, and refuses one that holds several values."""
        value = self.get(column)
        if isinstance(value, list | dict):
            part = next(iter(value), "name") if isinstance(value, dict) else 0
            raise self.fault(
                f"'{column}' holds several values, where one text is needed. Name one, such as "
                f"'{column}.{part}', or give a chat as `messages` in `columns`."
            )
        return self.bounded(column, as_text(value))

    def passages(self, column: str) -> str:
        """Returns a cell as text, with the items of a list as paragraphs."""
        value = self.get(column)
        paragraphs = value if isinstance(value, list) else [value]
        return self.bounded(column, "\n\n".join(map(as_text, paragraphs)))

    def names(self) -> list[str]:
        """Lists the columns' names, and the dotted names of fields one level down."""
        nested = [
            f"{name}.{field}"
            for name, value in self.cells.items()
            if isinstance(value, dict)
            for field in value
        ]
        return [name for name in [*self.cells, *nested] if name]

    def _parsed(self, cell: Any) -> Any:
        try:
            return as_structure(cell)
        except TooDeep as error:
            raise self.fault(str(error)) from error

    def _find(self, holder: Any, path: str) -> Any:
        holder = self._parsed(holder)
        if isinstance(holder, list):
            holder = {str(index): item for index, item in enumerate(holder)}
        if not isinstance(holder, dict):
            return ABSENT
        similar = (name for name in holder if column_key(str(name)) == column_key(path))
        alike = [path] if path in holder else list(similar)
        if len(alike) > 1:
            raise self.fault(f"'{path}' could be '{alike[0]}' or '{alike[1]}'. Name it exactly.")
        if alike and holder[alike[0]] is REPEATED:
            raise self.fault(f"two columns are named '{alike[0]}'. Rename one.")
        if alike:
            return holder[alike[0]]
        head, dot, rest = path.partition(".")
        return self._find(self._find(holder, head), rest) if dot else ABSENT
