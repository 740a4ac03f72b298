"""Values in the geometry tables that the report reads too."""

EARLY, MIDDLE, LATE = "0-30%", "30-70%", "70-100%"
"""The phases of a model's depth."""
MAX_K = 32
"""The most PLS components that are swept."""
NO_RESPONSES = "there are no responses"
GIVEN_RESPONSES = "the labels belong to given responses, not to prompts"
