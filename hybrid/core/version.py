"""The release's number, where any module can read it without importing the public API."""

__version__ = "0.2.0"
