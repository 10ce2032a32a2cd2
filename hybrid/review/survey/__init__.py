"""A scan in the browser: its map, its lines, and what an analyst does on them."""
