"""The first process, which starts and replaces the others."""
