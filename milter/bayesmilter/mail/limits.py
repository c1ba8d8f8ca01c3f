"""How much of a message is read. Past a limit we stop reading and judge what we have."""

MAX_BODY_BYTES = 32 << 20
MAX_HEADERS = 1000
MAX_HEADER_BYTES = 512 << 10  # all headers together
MAX_RECIPIENTS = 1000
MAX_PARTS = 1000
MAX_NESTING = 50
MAX_TEXT_BYTES = 4 << 20  # the decoded text and HTML parts together
MAX_TAGS = 20_000  # an HTML parser's time grows with the square of the unclosed ones
MAX_LINKS = 1000
