"""Scores a run against ground truth."""
