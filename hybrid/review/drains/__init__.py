"""A monitor's run as its reviewer sees it: drains in rank, each with pictures and a history."""
