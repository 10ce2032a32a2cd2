"""Runs: folders that keep records, their pictures and people's reviews."""

from hybrid.runs.entries import Entry
from hybrid.runs.jobs import Job
from hybrid.runs.run import Item, Run

__all__ = ["Entry", "Item", "Job", "Run"]
