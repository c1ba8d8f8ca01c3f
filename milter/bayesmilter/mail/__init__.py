"""Reads mail: one `Message` from a live connection or from a stored copy."""
