import sys

import pytest

from arena.bots import Bundle
from arena.games import find_game
from arena.records.protocol import Limits
from arena.records.record import Conditions, RecordingOptions, SeatedBot, Series
from arena.runner.backends.linux import backend
from arena.runner.build import SANDBOXES, BuildCache
from arena.runner.build.program import run_once
from arena.runner.launcher import InfrastructureError, Resources
from arena.runner.pools.local import LocalPool
from tests.bots import bot, bots_in, running_in
from tests.conftest import lacking
from tests.runner import altered_supervisor


class Ring:
    """Plays a bot's source, in seat 0, against an honest bot: real processes in a real sandbox."""

    def __init__(self, cache, sandbox):
        try:
            self.build_cache = BuildCache(cache, sandbox)
        except InfrastructureError as error:
            lacking(f"the {sandbox} sandbox: {error}")
        self.pool = LocalPool(self.build_cache, workers=1)

    def series(self, source, games=1, rival=None, fresh=False, transcribe=False, rules=None, **limits):
        bundles = [
            s if isinstance(s, Bundle) else Bundle.of(s if isinstance(s, dict) else {"bot.py": s.encode()})
            for s in (source, rival or bot())
        ]
        conditions = Conditions.of(find_game("battle")(rules or {"hq": 2}), Limits(**limits), True)
        order = Series(
            0,
            conditions,
            tuple(SeatedBot(bundle.digest) for bundle in bundles),
            b"key",
            games,
            fresh,
            recording=RecordingOptions(transcript=transcribe),
        )
        [(_, record)] = self.pool.run([order], {bundle.digest: bundle for bundle in bundles}.__getitem__)
        assert bots_in(self.build_cache.folder) == []
        return record

    def game(self, source, **how):
        return self.series(source, **how).games[0]

    def log(self, source, **how):
        game = self.game(source, **how)
        assert game.reason == "rules", game.detail
        return "".join(entry.text for entry in game.logs if entry.seat == 0)


@pytest.fixture(scope="session", params=SANDBOXES)
def ring(request, tmp_path_factory):
    made = Ring(tmp_path_factory.mktemp("ring") / "cache", request.param)
    with made.pool:
        yield made
    assert running_in(made.build_cache.folder) == []


@pytest.fixture(scope="session")
def landlocked(tmp_path_factory):
    return Ring(tmp_path_factory.mktemp("landlocked"), "landlock").build_cache


@pytest.fixture
def supervisor_with(monkeypatch):
    """Make this process's launchers start a supervisor with one of the changes in altered_supervisor.py."""

    def alter(change):
        command = [sys.executable, altered_supervisor.__file__, change.__name__]
        monkeypatch.setattr(backend, "SUPERVISOR_COMMAND", command)

    return alter


def finished(build_cache, files, memory_mb=256):
    program = build_cache.prepare(Bundle.of({name: text.encode() for name, text in files.items()}))
    return run_once(program.launch_spec(Resources(memory_mb)), seconds=60)


def printed(build_cache, files, memory_mb=256):
    return finished(build_cache, files, memory_mb).output.splitlines()
