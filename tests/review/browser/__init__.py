"""The app as people use it, in real Chromium. As a package, these tests share one browser."""
