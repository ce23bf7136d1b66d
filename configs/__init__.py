"""Example sites and training recipes, installed with the package."""
