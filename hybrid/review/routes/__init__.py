"""A module for each view. Pages are rendered here; the script only posts and swaps parts."""
