"""The config file: its settings, its rules and how it is read."""
