"""Data sets of cropped people or vehicles: reading, sampling, augmenting and scoring them."""
