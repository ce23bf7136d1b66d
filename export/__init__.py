"""Checkpoints in, self-describing and verified ONNX files out."""
