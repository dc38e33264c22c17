import os

import pytest

from arena.errors import ArenaError
from arena.support.files import clear_staging, filling, is_vacant, replacing, write_whole
from arena.support.tables import write_rows
from tests.killing import kills


def test_a_private_table_is_private_while_it_is_written(tmp_path):
    def rows():
        yield {"token": "secret"}
        modes.extend(path.stat().st_mode & 0o777 for path in tmp_path.glob("*/*"))

    modes = []
    write_rows(rows(), tmp_path / "tokens.csv", mode=0o600)
    assert modes == [0o600] == [(tmp_path / "tokens.csv").stat().st_mode & 0o777]


def test_a_killed_write_leaves_the_old_file_or_the_new_and_the_next_clears_up(tmp_path):
    outcomes = set()
    for _, kill in kills():
        write_whole(tmp_path / "file", b"old")
        if not kill(write_whole, tmp_path / "file", b"new"):
            break
        outcomes.add((tmp_path / "file").read_bytes())
        write_whole(tmp_path / "another", b"")
        assert sorted(os.listdir(tmp_path)) == ["another", "file"]
    assert outcomes == {b"old", b"new"}


def test_a_draft_that_is_being_written_is_left_alone(tmp_path):
    with replacing(tmp_path / "file") as draft:
        draft.write_text("whole")
        clear_staging(tmp_path)
    assert (tmp_path / "file").read_text() == "whole"


def test_a_link_and_a_pipe_are_written_through(tmp_path):
    (tmp_path / "link").symlink_to("file")
    write_whole(tmp_path / "link", b"linked")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "file").read_bytes() == b"linked"
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write_whole(tmp_path / "pipe", b"piped")
        assert pipe.read() == b"piped"


def fill(folder):
    with filling(folder) as draft:
        (draft / "feedback").mkdir()
        (draft / "marks.csv").touch()


def test_a_killed_folder_comes_out_whole_or_can_be_written_again(tmp_path):
    outcomes = set()
    for step, kill in kills():
        if not kill(fill, folder := tmp_path / str(step)):
            break
        outcomes.add(vacant := is_vacant(folder))
        if vacant:
            fill(folder)
        assert sorted(os.listdir(folder)) == ["feedback", "marks.csv"]
    assert outcomes == {True, False}


def test_a_folder_that_is_interrupted_stays_empty_and_another_writers_file_stays(tmp_path):
    with pytest.raises(KeyboardInterrupt), filling(tmp_path) as draft:
        (draft / "marks.csv").touch()
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == []
    with pytest.raises(ArenaError, match="has just written"), filling(tmp_path) as draft:
        (draft / "marks.csv").write_text("second")
        (tmp_path / "marks.csv").write_text("first")
    assert (tmp_path / "marks.csv").read_text() == "first"
