"""The maintenance process: metrics, feedback, expiry and new models."""
