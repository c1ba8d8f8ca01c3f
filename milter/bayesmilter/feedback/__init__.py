"""Learning from users' moves into and out of Junk, and from the filter's own verdicts."""
