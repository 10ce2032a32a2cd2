"""Making a domain of one's own: its workspace, and its labels."""
