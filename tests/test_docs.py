import re

import pytest

from arena.bots.manifest import read_manifest
from arena.cli import COMMANDS
from arena.play.tournament_file import read_tournament
from arena.site.manual import Doc, to_html
from tests.conftest import ROOT, shown_in

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or f'id="{anchor}"' in to_html(Doc.read(target, "", ""), {})[0]
    commands = {name for section in COMMANDS.values() for name in section}
    assert set(re.findall(r"(?:`|^)arena ([a-z]+)", "".join(re.findall(r"`[^`]+`", text)), re.M)) <= commands


def test_the_settings_files_that_are_shown_can_be_read(tmp_path):
    assert read_manifest(shown_in("bots.md", "toml").encode()).args == ["--depth", 3]
    (tmp_path / "cup.toml").write_text(shown_in("tournaments.md", "toml"))
    assert read_tournament(tmp_path / "cup.toml").limits.move_ms == 50
