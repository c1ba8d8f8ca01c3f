"""Unsure and held mail: the review queue, and the release of what is held."""
