"""Making other people's text safe to show."""


def printable(text: str) -> str:
    """Spells out whatever could drive a terminal or upset a database. Lines and tabs stay."""
    return "".join(
        char if char.isprintable() or char in "\n\t" else char.encode("unicode_escape").decode()
        for char in text.replace("\r\n", "\n")
    )


def excerpt(text: str, most: int = 200) -> str:
    return printable(text[:most]) + ("…" if len(text) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
