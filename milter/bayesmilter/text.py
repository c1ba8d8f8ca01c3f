"""Text for people: counts with their nouns, and text from mail made safe to show."""

MAX_NAME_LENGTH = 4096  # of a file, which is never cut


def printable(text: str, limit: int = 200) -> str:
    """Cut `text` to `limit` characters, and escape whatever could break a line or steer a terminal."""
    if len(text) > limit:
        text = text[:limit] + "..."
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
