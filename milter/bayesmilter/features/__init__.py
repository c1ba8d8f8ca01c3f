"""Turns a `Message` into the evidence of each node."""
