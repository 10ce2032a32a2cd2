"""Teach a run's detector what its reviewers said, and keep the result only if it is better."""
