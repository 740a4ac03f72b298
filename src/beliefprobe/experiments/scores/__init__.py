"""What the scores of a scored data set look like, by source."""
