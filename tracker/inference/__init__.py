"""Runs ONNX detectors and embedders in onnxruntime."""
