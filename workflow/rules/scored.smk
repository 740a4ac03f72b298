# Rules.
