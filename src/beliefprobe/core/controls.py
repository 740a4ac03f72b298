"""The controls that a probe must beat. Each predicts the label without the model's states."""

CONTROLS = {
    "length": "length alone",
    "bag_of_words": "a bag of words",
    "novel_words": "a count of the response's new words",
    "source": "the source alone",
}
"""Each method's name in the tables, and in a sentence. A data set may lack the last two."""
