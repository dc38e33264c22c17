"""Windows gets copies where other systems get links."""

from types import SimpleNamespace

from arena.bots import unpacking
from arena.bots.recipes import recipes


def test_a_python_package_gets_a_copy_of_itself_and_not_of_the_users_folder(tmp_path, monkeypatch):
    (working := tmp_path / "home/work").mkdir(parents=True)
    (working / "private.txt").touch()
    monkeypatch.chdir(working)
    monkeypatch.setattr(unpacking, "sys", SimpleNamespace(platform="win32"))
    files = {"__init__.py": b"", "__main__.py": b"from . import helper", "helper.py": b""}
    unpacking.unpack(files, recipes(files).ranked[-1], {}, tmp_path / "build")
    assert {path.name for path in (tmp_path / "build/.packages/package").iterdir()} == set(files)
