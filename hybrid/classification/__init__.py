"""The main job: from images, or from facts alone, to records."""
