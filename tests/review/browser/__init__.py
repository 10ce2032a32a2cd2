"""The app as people use it, in real Chromium."""
