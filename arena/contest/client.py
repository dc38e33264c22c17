"""The client with which a competitor's commands call a contest's API. It needs no sandbox or database."""

import http.client
import json
import re
import time
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec

from arena.bots import Submission
from arena.errors import ArenaError
from arena.records.saved_game import SavedGame, decode_game
from arena.support.text import excerpt, printable

Json = dict[str, Any]
_PAGE = 1000  # the most games that the server lists at once
_TIMEOUT_SECONDS = 120
_OUTAGE_SECONDS = 120  # how long the server may be down while a report is awaited
_LONGEST_ANSWER = 64 << 20
_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}


class Unreachable(ArenaError):
    """The server gave no answer, or failed. Trying again may help."""


class Server:
    """A contest's server. No redirect is followed, so the token goes to this address and nowhere else."""

    def __init__(self, url: str, token: str) -> None:
        self.url, self._token = (
            url.strip().rstrip("/").removesuffix("/upload").removesuffix("/index.html"),
            token.strip(),
        )
        try:
            self._parts = urlsplit(self.url)
            sound = self._parts.scheme in _CONNECTIONS and self._parts.hostname and self._parts.port != 0
        except ValueError:
            sound = False
        if not sound or "@" in self._parts.netloc:
            raise ArenaError("A contest's address must start with https:// or http://, and hold no password.")
        if not re.fullmatch(r"[!-~]+", self._token):
            raise ArenaError("Set ARENA_TOKEN to the token that the organiser gave you, and nothing else.")

    @property
    def exposes_token(self) -> bool:
        """Whether the token would cross a network without encryption."""
        local = re.fullmatch(r"localhost|127(\.\d+){3}|::1", self._parts.hostname or "")
        return self._parts.scheme == "http" and not local

    def submit(self, game: str, bot: Submission, packed_from: str) -> Json:
        """Send a bot to be checked. `packed_from` names its file or folder on the competitor's pages."""
        query = {
            "game": game,
            "filename": "bot.zip",
            "name": bot.name,
            "packed_from": printable(packed_from)[:255],
        }
        return self._json("submissions", bot.bundle.archive, **query)

    def await_check(self, number: int) -> Json:
        """Wait until a submission is checked, even across a restart of the server, and return it."""
        began = heard = time.monotonic()
        while True:
            try:
                if (submission := self.submission(number))["state"] != "queued":
                    return submission
                heard = time.monotonic()
            except Unreachable as error:
                if time.monotonic() - heard > _OUTAGE_SECONDS:
                    raise ArenaError(f"{error} Submission {number} is safe in its queue.") from None
            time.sleep(min(0.25 + (time.monotonic() - began) / 10, 3))

    def submission(self, number: int) -> Json:
        return self._json(f"submissions/{number}")

    def submissions(self) -> Json:
        return self._json("submissions")

    def games(self, limit: int, **filters: str | None) -> list[Json]:
        rows: list[Json] = []
        while wanted := min(limit - len(rows), _PAGE):
            page = self._json("games", None, limit=wanted, before=rows[-1]["id"] if rows else None, **filters)
            rows += page["games"]
            if len(page["games"]) < wanted:
                break
        return rows

    def game(self, number: int) -> SavedGame:
        try:
            return decode_game(json.dumps(self._json(f"games/{number}", None, remarks="true")))
        except (ValueError, msgspec.MsgspecError) as error:
            raise ArenaError(f"The server's game cannot be read ({error}). Upgrade Dice Arena.") from None

    def _json(self, route: str, body: bytes | None = None, **query: object) -> Json:
        given = urlencode(
            {name: value for name, value in query.items() if value is not None}, errors="replace"
        )
        status, data = self._exchange(f"{self._parts.path}/api/v1/{route}?{given}".removesuffix("?"), body)
        answer = None
        with suppress(ValueError, RecursionError):
            answer = json.loads(data)
        if isinstance(answer, dict) and status in (200, 202):
            return answer
        problem = Unreachable if status >= 500 else ArenaError
        if isinstance(answer, dict) and isinstance(detail := answer.get("detail"), str):
            raise problem(excerpt(detail, 1000))
        remedy = (
            "The bot is too large for its proxy." if status == 413 else "Check the address, and https://."
        )
        raise problem(f"{self.url} did not answer as a contest does (HTTP {status}). {remedy}")

    def _exchange(self, target: str, body: bytes | None) -> tuple[int, bytes]:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/octet-stream"}
        try:
            connect = _CONNECTIONS[self._parts.scheme]
            with closing(connect(self._parts.netloc, timeout=_TIMEOUT_SECONDS)) as connection:
                connection.connect()
                with suppress(ConnectionError):  # a refusal may come before the upload ends
                    connection.request("GET" if body is None else "POST", target, body, headers)
                response = connection.getresponse()
                return response.status, response.read(_LONGEST_ANSWER)
        except (OSError, http.client.HTTPException, UnicodeError) as error:
            cause = excerpt(str(getattr(error, "strerror", None) or error))
            raise Unreachable(f"{self.url} cannot be reached ({cause}). Check the address.") from None
