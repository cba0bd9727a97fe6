"""Makes other people's text safe to print."""


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot steer the terminal."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)
