"""Correct a finished model from a few lessons, in seconds and without Keras."""
