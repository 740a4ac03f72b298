"""One record of any source, and its cells as text."""

import ast
import json
import math
import re
import unicodedata
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from beliefprobe.errors import InputError, suggest

ABSENT: Any = object()


def keyword(text: str) -> str:
    """A typed word regardless of case, width, spacing and a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name regardless of case and spacing, so `Best Answer` is `best_answer`."""
    return re.sub(r"[ _-]+", "_", keyword(name))


def as_text(value: Any) -> str:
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


def as_structure(value: Any) -> Any:
    """The list or mapping that a cell spells in JSON or as pandas writes it; else the cell."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            try:
                with warnings.catch_warnings(action="ignore"):
                    parsed = parse(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue
            if isinstance(parsed, list | dict):
                return parsed
    return value


@dataclass(frozen=True, slots=True)
class Record:
    origin: str
    cells: dict[str, Any]

    def fault(self, problem: str) -> InputError:
        return InputError(f"{self.origin}: {problem}")

    def has(self, column: str) -> bool:
        return self._find(self.cells, column) is not ABSENT

    def get(self, column: str) -> Any:
        value = self._find(self.cells, column)
        return None if value is ABSENT else value

    def need(self, *columns: str) -> Any:
        """The first of these columns that the record has."""
        for column in columns:
            if self.has(column):
                return self.get(column)
        raise self.fault(f"there is no column '{columns[0]}'. {suggest(columns[0], self.names())}")

    def text(self, column: str) -> str:
        value = self.get(column)
        if isinstance(value, list | dict):
            part = next(iter(value), "name") if isinstance(value, dict) else 0
            raise self.fault(
                f"'{column}' holds several values, where one text is needed. Name one, such as "
                f"'{column}.{part}', or give a chat as `messages` in `columns`."
            )
        return as_text(value)

    def passages(self, column: str) -> str:
        """A cell as text, with the items of a list as paragraphs."""
        value = self.get(column)
        return "\n\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)

    def names(self) -> list[str]:
        nested = [
            f"{name}.{field}"
            for name, value in self.cells.items()
            if isinstance(value, dict)
            for field in value
        ]
        return [name for name in [*self.cells, *nested] if name]

    def _find(self, holder: Any, path: str) -> Any:
        holder = as_structure(holder)
        if isinstance(holder, list):
            holder = {str(index): item for index, item in enumerate(holder)}
        if not isinstance(holder, dict):
            return ABSENT
        if path in holder:
            return holder[path]
        alike = [name for name in holder if plain(str(name)) == plain(path)]
        if len(alike) > 1:
            raise self.fault(f"'{path}' could be '{alike[0]}' or '{alike[1]}'. Name it exactly.")
        if alike:
            return holder[alike[0]]
        head, dot, rest = path.partition(".")
        return self._find(self._find(holder, head), rest) if dot else ABSENT
