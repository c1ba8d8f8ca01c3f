"""The process that builds a model."""
