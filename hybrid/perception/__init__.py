"""Detectors: from a picture to cue maps and facts."""
