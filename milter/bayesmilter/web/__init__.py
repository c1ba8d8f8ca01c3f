"""The console: pages for a browser, over the same functions as the commands."""
