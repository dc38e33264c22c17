"""`master` carries its evaluator and gets numpy. No other bot gets either that way."""

import pytest

from arena.bots import Bundle
from arena.bots.house import master_files
from arena.games import find_game
from arena.runner.build import BuildCache
from arena.runner.build.program import run_once
from arena.runner.launcher import Resources

PROBE = """
import importlib, pathlib, arena
for name in ["numpy", "arena.learning", *(f"arena.games.{game}.evaluator" for game in ("battle", "dinos"))]:
    try: importlib.import_module(name); print(name)
    except ImportError: pass
print(*pathlib.Path(arena.__file__).parent.rglob("*.np[yz]"))
"""


@pytest.mark.parametrize(("offered", "others_get"), [("", []), ("numpy", ["numpy"])])
def test_only_master_gets_more_than_is_on_offer(tmp_path, monkeypatch, offered, others_get):
    monkeypatch.setenv("ARENA_LIBRARIES", offered)
    builds = BuildCache(tmp_path / "cache")

    def imports(files):
        program = builds.prepare(Bundle.of(files))._replace(command=["python", "-c", PROBE])
        return run_once(program.launch_spec(Resources(512)), 60).output.split()

    master = {name: path.read_bytes() for name, path in master_files(find_game("dinos")).items()}
    assert imports(master) == ["numpy"]
    assert imports(master | {"bot.py": master["bot.py"] + b"\n"}) == others_get
    assert imports({"bot.py": b"input()"}) == others_get
