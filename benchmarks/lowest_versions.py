"""Whether the arena works at the lowest version of each dependency that pyproject.toml declares.

    python benchmarks/lowest_versions.py [--keep FOLDER]

It installs exactly those, with every extra, in a new environment. There it runs the main job from the
installed package, and one test or more of each extra. Set ARENA_TEST_POSTGRES, or that extra is skipped.
"""

import argparse
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
JOBS = [
    "tournament --game battle --rule dice=3 --games 4 --workers 1",
    "tournament --game battle --rule dice=3 --games 4 --workers 1 --format swiss --rounds 3",
    "export --archive cup.zip",
    "verify cup.zip",
]
TESTS = [
    "tests/test_released.py::test_every_documented_import_flag_key_and_route_of_each_release_is_still_there",
    "tests/server/test_routes.py::test_what_is_too_large_or_no_bot_is_refused_with_the_reason",
    "tests/runner/test_cluster.py::test_only_a_window_of_series_is_drawn_and_a_bundle_is_sent_once",
    "tests/store/test_database.py",
    "tests/test_pettingzoo.py::test_passes_pettingzoos_own_tests",
    "tests/games/test_openspiel.py::test_they_are_played_only_when_named",
]


def floors():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    recording = [need for needs in project["optional-dependencies"].values() for need in needs if "=" in need]
    return [need.replace(">=", "==") for need in project["dependencies"] + recording]


def run(*command, cwd=ROOT):
    print("$", *command, flush=True)
    if subprocess.run(command, cwd=cwd).returncode:
        sys.exit("It fails at the lowest versions.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--keep", type=Path, help="keep the environment here, and use it again")
    keep = parser.parse_args().keep
    with tempfile.TemporaryDirectory() as scratch:
        home = keep.resolve() if keep else Path(scratch, "venv")
        python, packages = home / "bin/python", [ROOT, *floors(), "httpx", "hypothesis", "pytest"]
        run(sys.executable, "-m", "venv", "--without-pip", home)
        run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile", *packages)
        for job in JOBS:
            run(python, "-m", "arena", *job.split(), cwd=scratch)
        run(python, "-m", "pytest", "--quiet", *TESTS)


if __name__ == "__main__":
    main()
