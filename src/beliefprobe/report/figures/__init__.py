"""Each drawing function takes the tables and yields the figures that they allow."""
