"""A row's value and interval, as the baselines' and transfer's findings write them."""

from typing import Any


def signed(row: Any, name: str) -> str:
    return f"{row[name]:+.2f} ({row[f'{name}_low']:+.2f} to {row[f'{name}_high']:+.2f})"


def no_figure(rows: Any) -> str:
    return f"There is no figure: {rows.status[rows.status != 'ok'].iloc[0]}."
