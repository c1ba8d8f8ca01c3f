"""The scoring processes, which read mail within limits on CPU time and memory."""
