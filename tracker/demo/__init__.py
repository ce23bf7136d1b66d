"""A small site, drawn by code, with exact ground truth."""
