"""Similarity-guided graph neural network (Shen et al., ECCV 2018): re-ranks a shortlist."""
