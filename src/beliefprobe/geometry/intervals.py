"""The names that embedding.py still imports from here."""

from beliefprobe.stats.intervals import Estimate as Interval
from beliefprobe.stats.intervals import prediction_interval as of_draw

__all__ = ["Interval", "of_draw"]
