"""The pictures of a survey that a run keeps, to be viewed at any zoom without the recordings."""
