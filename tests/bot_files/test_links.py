"""Symbolic links give the same bot in a folder, a zip and a tarball."""

import stat
import tarfile
import zipfile

import pytest

from arena.bots import read_bot, read_upload
from arena.errors import ArenaError
from tests.bot_files.test_bundle import PLAIN, folder_of, zipped
from tests.bot_files.test_packages import member, tarred


def in_a_folder(tmp_path, links):
    folder = folder_of(tmp_path / "hog", PLAIN)
    for name, target in links.items():
        (folder / name).symlink_to(target)
    return read_bot(folder)


def in_a_zip(tmp_path, links):
    infos = {zipfile.ZipInfo(name): target for name, target in links.items()}
    for info in infos:
        info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return read_upload("hog.zip", zipped(PLAIN | infos))


def in_a_tarball(tmp_path, links):
    members = [member(name, type=tarfile.SYMTYPE, linkname=target) for name, target in links.items()]
    return read_upload("hog.tar", tarred(PLAIN, *members))


every_way = pytest.mark.parametrize("read", [in_a_folder, in_a_zip, in_a_tarball])


@every_way
def test_a_link_inside_the_bot_is_copied_or_left_out(tmp_path, read):
    links = {
        ".#bot.py": "user@host.123:456",
        "latest": "data",
        "data/top": "..",
        "old.py": "gone.py",
        "data/best.bin": "../latest/weights.bin",
    }
    bot = read(tmp_path, links)
    assert bot.bundle.files() == PLAIN | {"data/best.bin": PLAIN["data/weights.bin"]}
    assert list(bot.left_out) == ["data/top", "latest", "old.py"]


@every_way
@pytest.mark.parametrize(
    "links", [{"a": "../decoy"}, {"a": "/decoy"}, {"data/top": "..", "a": "data/top/.."}]
)
def test_a_link_that_leaves_the_bot_is_refused(tmp_path, read, links):
    with pytest.raises(ArenaError, match="'a' is a link that leads out of the bot"):
        read(tmp_path, links)


@every_way
def test_a_loop_of_links_is_refused(tmp_path, read):
    with pytest.raises(ArenaError, match="link"):
        read(tmp_path, {"a": "b", "b": "a"})
