"""An image classifier whose decisions experts can read, contest and change."""

__version__ = "0.1.0"
