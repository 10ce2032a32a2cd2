"""Training the finder: its material, its batches, its network and the loop."""
