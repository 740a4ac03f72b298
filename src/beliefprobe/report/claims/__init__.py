"""The papers' claims, each with the rule that gives its verdict."""
