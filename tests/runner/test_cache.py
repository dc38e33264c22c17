"""What is deleted from the cache is built again, and the disk's trouble is never a bot's."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from arena.bots import Bundle
from arena.runner.build import BuildCache, discard_builds
from arena.runner.build.cached_folders import cached
from arena.runner.build.program import run_once
from arena.runner.launcher import Resources
from tests.bots import eventually
from tests.conftest import lacking

BOT = Bundle.of({"bot.py": b"import arena.sdk, helper", "helper.py": b"print('here')"})


@pytest.fixture(scope="module")
def build_cache(tmp_path_factory):
    return BuildCache(tmp_path_factory.mktemp("results") / "cache")


@pytest.mark.parametrize("pattern", [".", "python-*", "bot-*", "bot-*/helper.py", "python-*/**/sdk.py"])
def test_what_is_deleted_is_noticed_and_built_again(build_cache, pattern):
    before = build_cache.prepare(BOT)
    assert before.intact()
    [path] = (
        [build_cache.folder] if pattern == "." else {p.resolve() for p in build_cache.folder.glob(pattern)}
    )
    shutil.rmtree(path) if path.is_dir() else Path.unlink(path)
    assert not before.intact() and build_cache.prepared(BOT.digest) is None
    after = build_cache.prepare(BOT)
    assert run_once(after.launch_spec(Resources(256)), 60).output == "here\n"
    assert after.intact() and not before.intact()  # a bot that was running lost its files all the same


def test_a_cache_that_is_deleted_during_a_build_costs_the_bot_nothing(build_cache):
    waits = b'build = "touch begun; sleep 0.5; cat bot.py"'
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(build_cache.prepare, Bundle.of({"bot.py": b"", "bot.toml": waits}))
        eventually(lambda: list(build_cache.folder.glob("bot-*/begun")))
        shutil.rmtree(build_cache.folder.rename(build_cache.folder.with_name("gone")))
        assert building.result().intact()


FULL_DISK = """
import sys
from pathlib import Path
from arena.bots import Bundle
from arena.runner.build import BuildCache
from arena.runner.launcher import InfrastructureError
build_cache = BuildCache(Path(sys.argv[1], "cache"), "landlock")
for files in [
    {"bot.py": bytes(9 << 20)},
    {"bot.py": b"", "bot.toml": b'build = "head -c 9M /dev/zero > a || { rm a; false; }"'},
]:
    try:
        build_cache.prepare(Bundle.of(files))
    except InfrastructureError:
        print("ours")
"""


def test_a_full_disk_is_the_arenas_error(tmp_path):
    small = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=8m none "$0" && exec "$@"', tmp_path]
    if not shutil.which("unshare") or subprocess.run([*small, "true"], capture_output=True).returncode:
        lacking("user namespaces")
    done = subprocess.run([*small, sys.executable, "-c", FULL_DISK, tmp_path], capture_output=True, text=True)
    assert done.stdout.split() == ["ours", "ours"], done.stderr


def test_builds_share_a_large_file_which_goes_with_the_last_of_them(build_cache):
    weights = bytes(range(256)) * 8192

    def version(code, **more):
        return Bundle.of({"bot.py": code, "weights.bin": weights, **more})

    def file_of(bundle):
        return Path(build_cache.prepare(bundle).folder, "weights.bin")

    rewriting = version(b"", **{"bot.toml": b'build = "truncate -s 1500000 weights.bin"\nrun = "true"'})
    first, second, third = version(b"1"), version(b"2"), version(b"3")
    assert file_of(first).samefile(file_of(second))
    assert (file_of(rewriting).stat().st_size, file_of(first).read_bytes()) == (1_500_000, weights)
    file_of(first).write_bytes(weights[::-1])
    assert file_of(third).read_bytes() == weights

    discard_builds(build_cache.folder, [first.digest, second.digest, rewriting.digest])
    assert [file.samefile(file_of(third)) for file in build_cache.folder.glob("shared/*")] == [True]
    discard_builds(build_cache.folder, [third.digest])
    assert list(build_cache.folder.glob("shared/*")) == []


def test_a_folder_that_loses_a_file_while_it_is_filled_is_made_again(tmp_path):
    attempts = []

    def fill(folder):
        attempts.append(folder)
        if len(attempts) > 1:
            (folder / "python").touch()

    made = cached(tmp_path, "environment", fill, needs=[Path("python")])
    assert len(attempts) == 2 and made.intact() and (made.folder / "python").exists()
