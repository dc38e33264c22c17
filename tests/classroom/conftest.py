from contextlib import closing, contextmanager, nullcontext
from itertools import count

import pytest

from arena.classroom import appeals, assignments, intake, marks
from arena.classroom.gradebook import fill_in
from arena.classroom.questions import open_questions
from arena.games import find_game
from arena.play import entries, running
from arena.records.protocol import Limits
from arena.records.record import Conditions, RecordingOptions
from arena.runner.build import BuildCache
from arena.runner.pools.local import LocalPool
from arena.store.workspace import Workspace
from tests import downloads

CONDITIONS = Conditions.of(find_game("battle")({"hq": 1}), Limits(), sandboxed=True)


@contextmanager
def no_progress(_):
    yield lambda _: None


class Teacher:
    """What the commands do for a class, in this process, with real bots that play two short games."""

    def __init__(self, folder, workspace, pool):
        self.folder, self.workspace, self.pool, self.notes = folder, workspace, pool, []
        self._numbers = count()

    def file(self, content, ending=".csv"):
        return (
            content
            and downloads.save(self.folder, {(name := f"{next(self._numbers)}{ending}"): content}) / name
        )

    def enter(self, files, roster=None, assignment=None, teams=None):
        path = self.file(downloads.zipped(files), ".zip")
        given = intake.read_coursework(
            self.workspace,
            "battle",
            [path],
            assignment=assignment,
            roster=self.file(roster),
            teams=self.file(teams),
        )
        if entered := intake.enter(
            self.workspace, self.pool, CONDITIONS, given, self.notes.append, no_progress
        ):
            field = [*entries.named(self.workspace, self.pool, "battle", ["random"], print), *entered]
            begun = running.begin(self.workspace, self.pool, running.Settings(CONDITIONS, "panel", 2), field)
            intake.count_games(self.workspace, given, begun)
            self.play(begun)

    def play(self, begun):
        running.play_out(self.workspace, self.pool, begun, lambda _: None, RecordingOptions())

    def book(self, scheme="", assignment=None):
        selection = marks.select(self.workspace, assignment, None, ())
        read = marks.read_scheme(self.file(f"works = 50\n{scheme}", ".toml"), selection)
        return marks.work_out(self.workspace, selection, read)

    def marks(self, scheme="", assignment=None):
        return {row.student.name: row.mark for row in self.book(scheme, assignment).rows}

    def filled(self, scheme="", sheet=None):
        return fill_in(self.workspace, self.book(scheme), self.file(sheet))

    def questions(self, scheme="", sheet=None):
        return open_questions(self.book(scheme), self.filled(scheme, sheet))

    def who(self, name, assignment=None):
        return appeals.appellant(self.workspace, assignments.named(self.workspace, assignment), name)

    def again(self, name, work=None, is_new=False, assignment=None, **limits):
        within = assignments.named(self.workspace, assignment)
        with appeals.joining(self.workspace, within, name) if is_new else nullcontext():
            who = self.who(name, assignment)
            return appeals.play_again(self.workspace, self.pool, who, work, limits, "asked nicely", self.play)


@pytest.fixture(scope="package")
def class_pool(tmp_path_factory):
    with LocalPool(BuildCache(tmp_path_factory.mktemp("cache"), "auto", ()), 1) as pool:
        yield pool


@pytest.fixture
def teacher(tmp_path, class_pool):
    with closing(Workspace(tmp_path / "results")) as workspace:
        yield Teacher(tmp_path, workspace, class_pool)
