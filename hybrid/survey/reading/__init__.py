"""Recordings, mosaics and waterfall images, read as pieces of a flat picture of the bed."""
