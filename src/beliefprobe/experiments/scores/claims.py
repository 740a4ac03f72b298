"""A description of the scores claims nothing."""

from beliefprobe.report.claims.base import Claim

CLAIMS: list[Claim] = []
