"""A real `arena serve` on loopback."""

import importlib.util
import re
import sqlite3
from contextlib import closing, contextmanager

import httpx

from arena.people import tokens
from arena.store.workspace import Workspace
from tests import ladder_switch
from tests.bots import eventually
from tests.conftest import lacking

SHORT_GAMES = "games = {}\n{}\n[rules.battle]\nhq = 2\n"
_LADDERS_SERIES = (
    "select count(*) from series join tournaments t on t.id = tournament_id where lane = 'ladder'"
)


class ServedContest:
    def __init__(self, arena, settings="", games=("battle",), ladder=True):
        if not importlib.util.find_spec("fastapi"):
            lacking("the server extra")
        self.arena, self.log = arena, arena.folder / "server.log"
        self.games = list(games)
        if not ladder:
            self.hold_ladder()
        self.start(settings)

    def start(self, settings=""):
        self.arena.write("contest.toml", SHORT_GAMES.format(self.games, settings))
        with self.log.open("a") as log:
            words = ["serve", "--config", "contest.toml", "--port", 0, "--workers", 1]
            self.process = self.arena.start(*words, stderr=log)
        announced = re.search(r"http://127\.0\.0\.1:\d+", self.process.stdout.readline())
        assert announced, self.log.read_text()
        self.url = announced[0]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def close(self):
        self.http.close()
        with self.process:
            self.process.kill()

    def hold_ladder(self):
        """Stop the ladder after its current series. Checks, placements and challenges go on."""
        (self.arena.folder / ladder_switch.HELD).touch()

    def release_ladder(self):
        (self.arena.folder / ladder_switch.HELD).unlink()

    def await_ladder(self):
        """Wait until the ladder has stored another series."""

        def series():
            with closing(sqlite3.connect(self.arena.folder / "results/arena.db")) as db:
                return db.execute(_LADDERS_SERIES).fetchone()[0]

        before = series()
        eventually(lambda: series() > before, seconds=240, pause=0.1)

    def token(self, name):
        workspace = Workspace(self.arena.folder / "results")
        token = tokens.issue_token(workspace, name)
        workspace.close()
        return token

    @contextmanager
    def signed_in(self, token):
        """A client that has a browser's cookie, and its headers."""
        how = {"headers": {"origin": self.url}, "follow_redirects": True, "timeout": 60, "trust_env": False}
        with httpx.Client(base_url=self.url, **how) as client:
            client.post("/sign-in", data={"token": token}).raise_for_status()
            yield client

    def get(self, token, route, **query):
        return self.http.get(f"/api/v1/{route}", params=query, headers={"Authorization": f"Bearer {token}"})

    def upload(self, token, filename, content, **query):
        query = {"game": "battle", "filename": filename} | query
        headers = {"Authorization": f"Bearer {token}"}
        return self.http.post("/api/v1/submissions", params=query, content=content, headers=headers)

    def verdict(self, token, accepted):
        assert accepted.status_code == 202, accepted.text
        route = f"submissions/{accepted.json()['id']}"
        eventually(lambda: self.get(token, route).json()["state"] != "queued", seconds=240, pause=0.3)
        return self.get(token, route).json()

    def submit(self, token, filename, content, **query):
        return self.verdict(token, self.upload(token, filename, content, **query))

    def rated(self):
        """The bots that have a rating on the served leaderboard."""
        page = self.http.get("/leaderboards/1.json")
        rows = page.json()["bots"] if page.status_code == 200 else []
        return {f"{row['name']}@{row['version']}" for row in rows if row["games"]}

    def await_rating(self, *labels):
        eventually(lambda: self.rated() >= set(labels), seconds=240, pause=0.3)

    def ended_game(self, token):
        def first():
            games = self.get(token, "games", game="battle", limit=1000).json()["games"]
            return next((game["id"] for game in games if not game["live"]), None)

        return eventually(first, seconds=240, pause=0.3)
