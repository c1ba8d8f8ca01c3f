"""Child processes that read mail within limits, so that one message hurts only itself."""
