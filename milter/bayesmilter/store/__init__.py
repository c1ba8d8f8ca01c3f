"""The training set and the journal, on SQLite or PostgreSQL. All SQL is here."""
