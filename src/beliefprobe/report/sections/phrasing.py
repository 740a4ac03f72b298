"""A row's value and interval, as the findings write them."""

from typing import Any


def signed(row: Any, name: str) -> str:
    return f"{row[name]:+.2f} ({row[f'{name}_low']:+.2f} to {row[f'{name}_high']:+.2f})"


def yes_or_no(low: float, high: float) -> str:
    return "Yes" if low > 0 else "No" if high < 0 else "Not shown"


def no_figure(rows: Any) -> str:
    return f"There is no figure: {rows.status[rows.status != 'ok'].iloc[0]}."
