"""Types that every stage shares. Nothing here imports a stage or a heavy library."""
