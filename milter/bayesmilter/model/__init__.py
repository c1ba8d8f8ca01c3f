"""Naive Bayes, the kernel density stage, the prior and the model file."""
