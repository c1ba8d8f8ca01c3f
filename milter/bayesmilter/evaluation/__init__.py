"""Measures the product's own learner on labelled mail. Nothing here reads or changes the site's state."""
