"""The front process, which speaks to the mail server and to DNS."""
