"""Mail that the mail server holds on our word, and its release through that server's own commands."""
