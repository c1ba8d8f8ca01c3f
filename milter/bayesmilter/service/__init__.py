"""The milter service, with a folder for each kind of process."""
