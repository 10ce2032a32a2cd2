"""Tools for those who edit rules: check, compare, tabulate, score, suggest and edit."""
