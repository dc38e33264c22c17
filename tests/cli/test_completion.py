import pytest
from click.shell_completion import ShellComplete

from arena.cli import main


@pytest.fixture
def offered(arena, monkeypatch):
    monkeypatch.chdir(arena.folder)

    def complete(line):
        *words, begun = line.split(" ")
        return [one.value for one in ShellComplete(main, {}, "arena", "").get_completions(words, begun)]

    return complete


def test_tab_offers_games_house_bots_and_paths_and_stores_nothing(arena, offered):
    arena.write("grumpy.py", "")
    assert offered("match --game di") == ["diceland", "dinos"]
    assert offered("match --game battle gr") == offered("compare a b --against gr") == ["greedy", "grumpy.py"]
    assert offered("match --game chess gru") == ["grumpy.py"]
    assert not (arena.folder / "results").exists()


def test_tab_offers_stored_bots_and_their_versions(arena, offered):
    arena.write("src/stored.py", "from arena.sdk import run; run(lambda turn: turn.legal[0])")
    arena(
        "submit", "src/stored.py", "--game", "battle", "--rule", "hq=1", "--workers", 1, "--results", "kept"
    )
    assert offered("history --results kept st") == ["stored"]
    assert offered("history --results kept stored@") == ["stored@1"]
    assert offered("history --results kept --game dinos st") == offered("history st") == []
