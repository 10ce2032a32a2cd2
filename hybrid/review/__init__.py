"""The local web app in which people check a run, correct it and teach the system."""
