"""From labelled pictures and a recipe to a calibrated model file. Needs the `train` extra."""

import os

# Read by TensorFlow and the hub client when they are first imported.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
