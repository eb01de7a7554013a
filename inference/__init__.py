"""The science of ddhlab: arrays in, typed results out."""

import os

# ONNX Runtime reads this when it is imported. Without it, it stores a device ID and uploads events.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# TensorFlow's import would set this to 1.
os.environ["ENABLE_RUNTIME_UPTIME_TELEMETRY"] = "0"
