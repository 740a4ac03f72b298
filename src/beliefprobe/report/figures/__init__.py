"""The style and layout that all figures share."""
