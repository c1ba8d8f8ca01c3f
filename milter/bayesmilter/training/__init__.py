"""Builds models from the training set, and measures them."""
