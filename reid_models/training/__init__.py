"""The loop that trains every method."""
