"""Runs: folders that keep records, their pictures and people's reviews."""

from hybrid.runs.run import Entry, Item, Job, Run

__all__ = ["Entry", "Item", "Job", "Run"]
