"""Known objects, such as charted rocks or an earlier survey's contacts, and what is new since."""
