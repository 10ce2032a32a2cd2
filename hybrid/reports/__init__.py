"""Pages and figures: views of records for people to read."""
