"""Real servers and small clients for the tests, each private to one test."""
