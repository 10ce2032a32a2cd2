"""Whole surveys: from recordings, mosaics and waterfalls to contacts and seabed maps."""
