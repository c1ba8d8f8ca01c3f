"""The milter service."""
