"""Teaching a detector by drawing in the browser."""
