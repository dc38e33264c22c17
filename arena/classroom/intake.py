"""Enters a class: finds whose each hand-in is, checks those that have changed, and stores them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from arena.bots import Bundle, Submission
from arena.classroom import owners
from arena.classroom.download import HandIn, read_download
from arena.errors import ArenaError
from arena.people import competitors, entries
from arena.play import lookup
from arena.play.check import check_all
from arena.play.entries import Notify, builds, twice
from arena.play.lookup import Bot
from arena.records.check_report import CheckReport
from arena.records.record import Conditions
from arena.runner.build import BuildError
from arena.runner.pools import Pool
from arena.store import bots
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.people import Competitor, StoredSubmission
from arena.store.tables import now
from arena.store.workspace import Workspace
from arena.support.names import name_key, nearest_name
from arena.support.progress import Progress
from arena.support.text import counted, excerpt

_BATCH, _BATCH_BYTES = 24, 256 << 20  # that are held at once, and checked side by side


class _Work(NamedTuple):
    hand_in: HandIn
    person: Competitor | None
    owner: Competitor | None  # their team, if they have one
    bot: Submission
    report: CheckReport | None = None  # if it has failed already

    @property
    def label(self) -> str:
        return competitors.label(self.person) if self.person else self.hand_in.name


def enter(
    workspace: Workspace,
    pool: Pool,
    conditions: Conditions,
    downloads: Sequence[Path],
    named: Sequence[Version],
    notify: Notify,
    progress: Progress,
) -> list[Version]:
    """Return the `named` versions, followed by each bot in these downloads that passes its check."""
    entered = list(named)
    for path in downloads:
        _Intake(workspace, pool, conditions, entered, notify).take(path, progress)
    if missing := owners.missing(workspace, conditions.game):
        notify(f"Handed nothing in ({len(missing)}): {'; '.join(map(competitors.label, missing))}.")
    return entered


class _Intake:
    """Adds one download's bots to `entered`."""

    def __init__(
        self, workspace: Workspace, pool: Pool, conditions: Conditions, entered: list[Version], notify: Notify
    ) -> None:
        self._workspace, self._pool, self._conditions = workspace, pool, conditions
        self._entered, self._notify, self._game = entered, notify, conditions.game
        self._lists: dict[str, list[str]] = defaultdict(list)
        self._done: dict[int, str] = {}  # by the owner's id, whose hand-in was taken
        self._failed: list[Competitor] = []

    def take(self, path: Path, progress: Progress) -> None:
        download, before = read_download(path), len(self._entered)
        self._is_plain, size = download.system == "folder", len(download.hand_ins)
        source = "" if self._is_plain else f", from {owners.SYSTEM_NAMES[download.system]}"
        self._notify(f"Checking {counted(size, 'hand-in')} in {excerpt(str(path))}{source}.")
        for name, why in download.ignored:
            self._notify(f"Ignored {excerpt(name)}. {why}")
        people, self._lists["Not on the roster"] = owners.of(self._workspace, download)
        with progress(size) as advance:
            for batch in _batches(map(self._read, download.hand_ins, people)):
                self._take_batch(batch)
                advance(len(batch))
        self._fall_back()
        for title, labels in self._lists.items():
            if labels:
                self._notify(f"{title} ({len(labels)}): {'; '.join(labels)}.")
        self._notify(f"Entered {len(self._entered) - before} of the {size} in {excerpt(str(path))}.")

    def _read(self, hand_in: HandIn, person: Competitor | None) -> _Work:
        with self._workspace.db.reading() as sql:
            owner = competitors.entrant_for(sql, person) if person else None
        try:
            if self._is_plain:
                lookup.check_name_is_free(self._game, hand_in.name, "Rename it.")
            return _Work(hand_in, person, owner, hand_in.read())
        except ArenaError as error:
            return _Work(hand_in, person, owner, Submission("", "", Bundle("", b"")), _failure(str(error)))

    def _take_batch(self, batch: list[_Work]) -> None:
        kept = [self._unchanged(work) for work in batch]
        unchecked = [work for work, version in zip(batch, kept, strict=True) if not (version or work.report)]
        reports = iter(
            check_all(
                self._pool,
                self._conditions,
                [Bot((w.owner or w.hand_in).name, w.bot) for w in unchecked],
            )
        )
        for work, version in zip(batch, kept, strict=True):
            report = None if version else work.report or next(reports)
            try:
                self._check_is_free(work)
                stored_now = self._store(work, report) if report else version
            except _LeftOut as refusal:
                self._notify(f"Left out {excerpt(work.label)}: {refusal}")
                continue
            assert stored_now
            self._entered.append(stored_now)
            self._lists["Unchanged" if version else "Changed" if stored_now.number > 1 else "New"].append(
                work.label
            )
            self._lists["Late"] += [work.label] * work.hand_in.late
            if work.owner:
                self._done[work.owner.id] = work.label

    def _unchanged(self, work: _Work) -> Version | None:
        """What failed is always tried again, as the cause may have been a missing compiler."""
        with self._workspace.db.reading() as sql:
            last = self._same_as_last(sql, work)
            version = last and last.version and bots.find(sql, self._game, last.name, last.version)
        if not (version and version.current):
            return None
        try:
            self._pool.prepare(work.bot.bundle)
        except BuildError:
            return None
        return version

    def _same_as_last(self, sql: Connection, work: _Work) -> StoredSubmission | None:
        own = (
            [r for r in stored.submissions_of(sql, work.owner.id) if r.game == self._game]
            if work.owner
            else []
        )
        same = own and (stored.digest_of(sql, own[-1].id), own[-1].late) == (
            work.bot.bundle.digest,
            work.hand_in.late,
        )
        return own[-1] if same else None

    def _check_is_free(self, work: _Work) -> None:
        if work.owner and work.person and (work.owner.disqualified or work.person.disqualified):
            raise _LeftOut("Disqualified.")
        if work.owner and work.owner != work.person and work.owner.id in self._done:
            raise _LeftOut(f"{work.owner.name} has one entry, and it is that of {self._done[work.owner.id]}.")
        with self._workspace.db.reading() as sql:
            name = self._name(sql, work)
        if any(name_key(version.name) == name_key(name) for version in self._entered):
            raise _LeftOut(str(twice(name)))

    def _name(self, sql: Connection, work: _Work) -> str:
        """From who handed it in, so that no bot.toml can claim a classmate's."""
        if work.owner is None:
            return nearest_name(work.hand_in.name)
        entry = entries.entry(sql, work.owner.id, self._game, None)
        return (
            entry.name if entry else competitors.bot_name(sql, work.owner, self._game, adopt=self._is_plain)
        )

    def _store(self, work: _Work, report: CheckReport) -> Version:
        """Record a hand-in, and return its version. Raises _LeftOut if it failed its check."""
        version = None
        with self._workspace.db.writing() as sql:
            bot = work.bot._replace(name=self._name(sql, work))
            if work.owner is None:
                version = bots.submit(sql, self._game, bot) if report.ok else None
            elif report.ok:
                receipt = stored.enqueue(sql, work.owner.id, self._game, bot, now(), work.hand_in.late)
                version = entries.accept(sql, receipt, bot, report)
            elif not ((last := self._same_as_last(sql, work)) and last.state == "failed"):
                receipt = stored.enqueue(sql, work.owner.id, self._game, bot, now(), work.hand_in.late)
                stored.settle(sql, receipt.id, report)
        if version is None:
            self._failed += [work.owner] if work.owner else []
            raise _LeftOut(str(report))
        return version

    def _fall_back(self) -> None:
        """As in a contest, a hand-in that fails leaves the last good one in place."""
        for owner in {one.id: one for one in self._failed if one.id not in self._done}.values():
            with self._workspace.db.reading() as sql:
                earlier = entries.entry(sql, owner.id, self._game, None)
            if earlier and builds(self._workspace, self._pool, earlier, self._notify):
                self._entered.append(earlier)
                self._lists["Playing an earlier hand-in"].append(competitors.label(owner))


class _LeftOut(Exception):
    pass


def _failure(text: str) -> CheckReport:
    return CheckReport(False, text)


def _batches(works: Iterator[_Work]) -> Iterator[list[_Work]]:
    batch: list[_Work] = []
    for work in works:
        batch.append(work)
        if len(batch) == _BATCH or sum(len(one.bot.bundle.archive) for one in batch) > _BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch
