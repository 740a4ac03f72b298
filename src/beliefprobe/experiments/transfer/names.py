"""Values in the transfer tables that the report reads too."""

OTHERS = "(others)"
"""As a source: the mean over all other sources. No model or data set can have this name."""
WORDS = "bag_of_words"
SATURATED_FROM = 3 * 10**9
"""The size past which the paper finds no gain."""
