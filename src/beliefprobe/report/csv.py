"""CSV files in which text stays text when a spreadsheet opens them."""

from pathlib import Path
from typing import Any

import pandas as pd

from beliefprobe.atomic import writing

FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(["object", "str"]):
        safe[column] = safe[column].map(_as_text)
    with writing(path) as draft:
        # With both characters as the line ending, a cell that holds either is quoted.
        safe.to_csv(draft, index=False, float_format="%.6g", lineterminator="\r\n")


def _as_text(cell: Any) -> Any:
    if not (isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)):
        return cell
    is_number = cell[1:].replace(".", "", 1).isdecimal() and cell[0] in "+-"
    return cell if is_number else f"'{cell}"
