"""One camera's work: frames in, short pure tracklets out."""
