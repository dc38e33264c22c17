"""Decodes other people's text, whichever encoding they saved it in, and makes it safe to show."""


def printable(text: str) -> str:
    """Escape the characters that could control a terminal or upset a database. Newlines and tabs stay."""
    return "".join(
        char if char.isprintable() or char in "\n\t" else char.encode("unicode_escape").decode()
        for char in text.replace("\r\n", "\n")
    )


def excerpt(text: str, most: int = 200) -> str:
    """Return the first `most` characters of a text, made printable, with an ellipsis if it was cut."""
    return printable(text[:most]) + ("…" if len(text) > most else "")


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 game" or "2,000 games"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
