"""The mail servers' side: the config lines that attach bayesmilter, and their hold queues."""
