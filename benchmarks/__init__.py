"""Commands that measure the product. Run them from the repository, with python -m."""
