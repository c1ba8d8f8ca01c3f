"""How much of a message is read. Past a limit we stop reading and judge what we have."""

MAX_BODY_BYTES = 32 << 20
MAX_HEADERS = 1000
MAX_HEADER_BYTES = 512 << 10  # all headers together
MAX_RECIPIENTS = 1000
MAX_PARTS = 1000
MAX_NESTING = 50
# Of these two a part may take half of what is left, from its start and its end, so none hides the next.
MAX_TEXT_CHARACTERS = 1 << 20
MAX_TAGS = 30_000
MAX_LINKS = 1000
