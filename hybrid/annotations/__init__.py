"""Labelled images from any annotation tool, through one model."""

from hybrid.annotations.loading import load
from hybrid.annotations.model import Annotation, Dataset, LabelProblem
from hybrid.annotations.shapes import IGNORE, Shape

__all__ = ["IGNORE", "Annotation", "Dataset", "LabelProblem", "Shape", "load"]
