"""Claims."""

from beliefprobe.report.claims.base import Claim

CLAIMS: list[Claim] = []
