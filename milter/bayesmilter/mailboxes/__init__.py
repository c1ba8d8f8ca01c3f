"""Finds and reads stored mail: Maildirs, mboxes, folders, indexes and Dovecot. It never changes them."""
