"""What only the live server can find out about a message: DNS checks, and replies to the site's mail."""
