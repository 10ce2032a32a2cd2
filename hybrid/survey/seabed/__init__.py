"""Maps of the kinds of ground."""
