"""The declaration of a result table, against which each piece is checked when it is written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

OWNER_COLUMNS = ("model", "dataset")
STATUS = {"status": "`ok`, or the reason that the row has no estimate"}


@dataclass(frozen=True)
class Table:
    """A table that is published as `tables/<name>.csv`. docs/tables.md is written from these."""

    name: str
    rows: str
    """What each row stands for, to follow the words "One row for each"."""
    columns: Mapping[str, str]
    """The meaning of each, in the published order. `model` and `dataset` come before them."""
    optional: tuple[str, ...] = ()
    """Columns that a piece may leave out, which are then empty."""

    def checked(self, piece: "pd.DataFrame") -> "pd.DataFrame":
        """Returns the piece, unless it has an undeclared column or lacks a declared one.

        Rows without an estimate need only their `status` and whatever says which rows they are.
        """
        unknown = [name for name in piece if name not in (*OWNER_COLUMNS, *self.columns)]
        has_estimates = (piece.status == "ok").any() if "status" in piece else not piece.empty
        required = self.columns if has_estimates else ()
        missing = [name for name in required if name not in piece and name not in self.optional]
        if unknown or missing:
            raise ValueError(
                f"The table '{self.name}' does not match its declaration. Undeclared columns: "
                f"{unknown}. Missing columns: {missing}."
            )
        return piece


def with_interval(name: str, meaning: str) -> dict[str, str]:
    """Declares an estimate's column, and the two ends of its 95% interval."""
    return {name: meaning, f"{name}_low": "", f"{name}_high": ""}
