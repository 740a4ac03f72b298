"""What a measure returns: one model's and data set's piece of each of its tables."""

import pandas as pd

Pieces = dict[str, pd.DataFrame]
"""By the table's name."""
NO_VARIANCE = "the states do not vary"


def no_estimate(reason: str, *names: str) -> Pieces:
    """Returns the named tables, each with one row that gives the reason as its status."""
    return {name: pd.DataFrame({"status": [reason]}) for name in names}
