"""Runs the cameras side by side, and brings their updates together."""
