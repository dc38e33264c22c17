"""The path of each page from the top of the site. Files are named by id, never by a user's text."""

from typing import NamedTuple

INDEX = "index.html"
PYTHON_FRAME = "assets/python.html"
SUBMIT = "submit.html"  # Only a copy of a contest's site shows it, as the server has an upload page.


class Link(NamedTuple):
    """A link's text, and the path in the site that it leads to."""

    text: str
    path: str | None  # None if the site has no such page


def leaderboard(board_id: int, kind: str = "html") -> str:
    return f"leaderboards/{board_id}.{kind}"


def leaderboard_download(board_id: int, game: str) -> str:
    """Return the path of a copy of a leaderboard's CSV file, whose name makes sense once it is saved."""
    return f"leaderboards/{game}-leaderboard-{board_id}.csv"


def starter(game: str, language: str) -> str:
    return f"starters/{game}-{language}-starter.zip"


def bot(board_id: int, bot_id: int) -> str:
    return f"bots/{board_id}-{bot_id}.html"


def pairing(board_id: int, one_bot_id: int, other_bot_id: int) -> str:
    return f"pairings/{board_id}-{min(one_bot_id, other_bot_id)}-{max(one_bot_id, other_bot_id)}.html"


def tournament(tournament_id: int) -> str:
    return f"tournaments/{tournament_id}.html"


def tournament_pairing(tournament_id: int, one_entrant: int, other_entrant: int) -> str:
    """Return the path of the page for two entrants' games in one tournament."""
    return (
        f"pairings/t{tournament_id}-{min(one_entrant, other_entrant)}-{max(one_entrant, other_entrant)}.html"
    )


def replay(game_id: int) -> str:
    return f"replays/{game_id}.html"


def guide(name: str) -> str:
    return f"docs/{name}.html"


def rules(game: str) -> str:
    return f"rules/{game}.html"


def play(game: str) -> str:
    return f"play/{game}.html"


def play_replay(game: str) -> str:
    return f"play/{game}.replay.html"


def library(name: str) -> str:
    return f"libraries/{name}"


def image(digest: str, suffix: str) -> str:
    return f"images/{digest}{suffix}"


def root(path: str) -> str:
    """Return the relative path from a page back to the top of the site."""
    return "../" * path.count("/")
