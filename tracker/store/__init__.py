"""tracks.db: the record of a run."""
