"""What is kept on disk: the training set, the journal and the feedback spool."""
