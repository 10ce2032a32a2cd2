"""Linear heads on a frozen trunk, fitted in seconds without Keras."""
