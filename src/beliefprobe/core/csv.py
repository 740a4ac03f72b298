"""CSV files in which text stays text when a spreadsheet opens them."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_string_dtype

from beliefprobe.core.atomic import writing

FORMULA_STARTS = ("=", "+", "-", "@")
SIGNED_NUMBER = re.compile(r"[+-](\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Writes a table, with an apostrophe before any text that would be read as a formula."""
    safe = table.rename(columns=_as_text)
    # By position, since a user's table may have two columns of one name.
    for place, dtype in enumerate(safe.dtypes):
        if is_string_dtype(dtype):
            safe.isetitem(place, safe.iloc[:, place].map(_as_text).array)
    with writing(path) as draft:
        # With both characters as the line ending, a cell that holds either is quoted.
        safe.to_csv(draft, index=False, float_format="%.6g", lineterminator="\r\n")


def _as_text(cell: Any) -> Any:
    if not (isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)):
        return cell
    return cell if SIGNED_NUMBER.fullmatch(cell) else f"'{cell}"
