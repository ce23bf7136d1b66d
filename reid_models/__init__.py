"""Six re-identification methods, their data sets, one training loop and retrieval metrics."""
