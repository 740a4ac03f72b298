"""Turns what users hold in Python, from one string to a whole table, into records."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from datetime import date, time, timedelta
from numbers import Number
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from beliefprobe.core.errors import InputError
from beliefprobe.data.records import MAX_DEPTH, Record, TooDeep, column_key
from beliefprobe.detection.row_format import RowFormat

READ_AS_TEXT = (str, bytes, Number, date, time, timedelta, UUID)
FROM_THE_ROW: Any = object()
"""Stands for a response that was not given apart. None is a missing one."""


def as_records(row_format: RowFormat, prompts: Any, responses: Any = None) -> list[Record]:
    """Pairs prompts or rows with responses, by position."""
    rows = _rows(row_format, prompts)
    answers = [FROM_THE_ROW] * len(rows) if responses is None else _items(responses, "responses")
    if len(answers) != len(rows):
        raise InputError(f"There are {len(rows)} prompts and {len(answers)} responses.")
    numbered = enumerate(zip(rows, answers, strict=True), 1)
    return [
        as_record(row_format, row, answer, f"Row {number}") for number, (row, answer) in numbered
    ]


def as_record(row_format: RowFormat, row: Any, response: Any, origin: str = "Row 1") -> Record:
    """Makes a record of one prompt, or one row by column name, and its response."""
    if not isinstance(row, Mapping | pd.Series):
        # A number may well fill a cell, but a bare one is more likely a token's id.
        if isinstance(_plain_value(row, origin), Number):
            raise InputError(f"{origin}: the prompt is {row}. Give its text.")
        row = {row_format.prompt_role: row}
    read = _names_read(row_format)
    cells = [(str(name), value) for name, value in row.items()]
    for name, count in Counter(name for name, _ in cells).items():
        if count > 1 and column_key(name) in read:
            raise InputError(f"Two columns are named '{name}'. Rename one.")
    # Other columns may hold anything. Their names stay, for a hint if a column is missing.
    values = {
        name: _plain_value(value, f"{origin}, '{name}'") if column_key(name) in read else None
        for name, value in cells
    }
    record = Record(origin, values)
    if response is FROM_THE_ROW:
        return record
    response = _plain_value(response, f"{origin}, its response")
    if isinstance(response, list | dict):
        raise record.fault("its response holds several values. Give one text.")
    return row_format.with_response(record, response)


def _names_read(row_format: RowFormat) -> set[str]:
    names = [*row_format.aliases, *row_format.aliases.values()]
    return {column_key(part) for name in names for part in (name, name.split(".")[0])}


def _rows(row_format: RowFormat, prompts: Any) -> list[Any]:
    if isinstance(prompts, np.ndarray) and prompts.dtype.names:
        prompts = pd.DataFrame(prompts)
    if isinstance(prompts, pd.DataFrame):
        # As objects, or a row of numbers would give all of them one type.
        return [row for _, row in prompts.astype(object).iterrows()]
    if isinstance(prompts, pd.Series):
        is_one_row = any(column_key(str(name)) in _names_read(row_format) for name in prompts.index)
        return [prompts] if is_one_row else list(prompts)
    if isinstance(prompts, Mapping):
        return _by_row(prompts) if _holds_columns(row_format, prompts) else [prompts]
    return _items(prompts, "prompts")


def _holds_columns(row_format: RowFormat, table: Mapping[Any, Any]) -> bool:
    """Whether it has several prompts. Other cells cannot tell: one row's context may be a list."""
    record = as_record(row_format, table, FROM_THE_ROW, "The mapping")
    cell = record.get(row_format.name_in(record, row_format.prompt_role))
    if not isinstance(cell, list):
        return False
    return row_format.prompt_role == "prompt" or not any(isinstance(turn, dict) for turn in cell)


def _by_row(table: Mapping[Any, Any]) -> list[dict[Any, Any]]:
    """A single value among the columns belongs to every row."""
    columns = {name: _items(cells, name) for name, cells in table.items() if _is_many(cells)}
    if len({len(cells) for cells in columns.values()}) > 1:
        lengths = ", ".join(f"'{name}' has {len(cells)}" for name, cells in columns.items())
        raise InputError(f"The columns differ in length: {lengths}.")
    rows = zip(*columns.values(), strict=True)
    return [{**table, **dict(zip(columns, cells, strict=True))} for cells in rows]


def _is_many(value: Any) -> bool:
    is_single = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not is_single


def _items(values: Any, name: str) -> list[Any]:
    if isinstance(values, pd.DataFrame | Mapping | Set):
        raise InputError(f"{name}: give one column or a list, not a {type(values).__name__}.")
    # Arrow's tables iterate over neither rows nor Python's values.
    if hasattr(values, "to_pylist"):
        return values.to_pylist()
    return list(values) if _is_many(values) else [values]


def _plain_value(value: Any, where: str, depth: int = 0) -> Any:
    """The value as reading a file would give it, with None for every kind of missing value."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, np.floating):
        # Through its digits, as a float32's 0.1 is not Python's.
        return float(str(value))
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return _plain_value(value.item(), where)
    if isinstance(value, READ_AS_TEXT):
        return value
    if depth > MAX_DEPTH:
        raise InputError(f"{where}: {TooDeep()}")
    if isinstance(value, Mapping):
        return {str(key): _plain_value(item, where, depth + 1) for key, item in value.items()}
    # A pydantic model, such as an API's reply, iterates over its fields but has no length.
    if _is_many(value) and hasattr(value, "__len__"):
        return [_plain_value(item, where, depth + 1) for item in _items(value, where)]
    raise InputError(f"{where}: a {type(value).__name__} is not text. Give its text.")
