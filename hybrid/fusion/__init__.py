"""Several experts' labels, made into one: from a table of opinions or a folder per expert."""
