"""Values in the transfer tables that the report reads too."""

WORDS = "bag_of_words"
SATURATED_FROM = 3 * 10**9
"""The size past which the paper finds no gain."""
