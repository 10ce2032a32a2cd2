"""The files that an analyst hands on."""
