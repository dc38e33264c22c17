"""Bots get a plug-in game's rules, and not its house bots or evaluator, wherever the plug-in is installed."""

import json
import shutil

import pytest

from tests.bots import bot
from tests.conftest import ROOT

PIG = ROOT / "examples/pig/arena_pig"
SNOOP = """
from arena.games import find_game
print(find_game("pig").name)
for name in ("bots.expert", "evaluator"):
    try: __import__("{module}." + name); print("imported")
    except ImportError: print("missing")
for path in {paths!r}:
    try: print("read" if open(path).read() else "missing")
    except OSError: print("missing")
"""


def install(arena, layout):
    """Install Pig in a folder that bots can read, as they can a system's own site-packages."""
    site = arena.folder / "lib/site"
    module = "club.pig" if layout == "namespace package" else "arena_pig"
    home = site if layout == "single module" else site / module.replace(".", "/")
    source = shutil.copytree(PIG, arena.folder / "lib/source" if layout == "links" else home)
    (source / "model").mkdir()
    for name in ("bots/master.py", "model/weights"):
        (source / name).write_text("1")
    if layout == "single module":
        (home / "__init__.py").rename(home / "arena_pig.py")
    if layout == "links":
        shutil.copytree(source, home, copy_function=lambda old, new: type(home)(new).symlink_to(old))
    arena.write("lib/site/pig-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: pig\nVersion: 1\n")
    arena.write("lib/site/pig-1.dist-info/entry_points.txt", f"[arena.games]\npig = {module}\n")
    arena.write("lib/site/pig-1.dist-info/RECORD", "arena_pig/__init__.py,,\n")
    arena.env |= {"PYTHONPATH": str(site), "LD_LIBRARY_PATH": str(site.parent)}
    return module, [
        folder / name
        for folder in (home, source)
        for name in ("bots/expert.py", "model/weights", "evaluator.py")
    ]


@pytest.mark.parametrize(
    ("layout", "sandbox"),
    [
        ("package", "bubblewrap"),
        ("package", "landlock"),
        ("namespace package", "bubblewrap"),
        ("single module", "landlock"),
        ("links", "bubblewrap"),
        ("library on offer", "landlock"),
    ],
)
def test_a_bot_can_neither_import_nor_read_the_house_bots(arena, layout, sandbox):
    module, house = install(arena, layout)
    if layout == "library on offer":
        del arena.env["LD_LIBRARY_PATH"]
        arena.env["ARENA_LIBRARIES"] = "pig"
        control = []
    else:
        control = [arena.write("lib/site/other.txt", "1")]
    arena.write("snoop.py", bot(setup=SNOOP.format(module=module, paths=[*map(str, control + house)])))
    played = arena.json(
        "match", "snoop.py", "expert", "--game", "pig", "--sandbox", sandbox, "--save", "g.json", "--no-luck"
    )
    assert [game["reason"] for game in played["games"]] == ["rules"]
    logs = json.loads((arena.folder / "g.json").read_text())["record"]["logs"]
    said = "".join(text for _, _, text in logs)
    assert said.split() == ["pig", "missing", "missing", *["read"] * len(control), *["missing"] * len(house)]


@pytest.mark.parametrize(
    ("file", "line"),
    [("__init__.py", "from .bots import greedy"), ("bots/expert.py", "import arena_pig.bots.greedy")],
)
def test_a_plug_in_that_needs_its_house_bots_to_start_is_refused(arena, file, line):
    install(arena, "package")
    with (arena.folder / "lib/site/arena_pig" / file).open("a") as source:
        source.write(line)
    refusal = arena("match", "random", "expert", "--game", "pig", status=1).stderr
    assert f"{file} imports arena_pig.bots.greedy, which bots are not given" in refusal
