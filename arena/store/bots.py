"""Stores bots, their immutable versions, and their files."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from arena.bots import Bundle, Submission
from arena.bots.bundle import is_of_one_file
from arena.errors import ArenaError
from arena.store import files
from arena.store.tables import added, bots, now, versions
from arena.support.names import name_key


class Version(NamedTuple):
    """One stored version of a bot."""

    id: int
    bot_id: int
    game: str
    name: str
    number: int
    digest: str
    language: str
    submitted_at: datetime
    house: bool
    retired: bool
    current: bool
    hashed_name: str | None  # the name that older plans hashed, if the bot was renamed
    forgotten: bool = False  # whether its owner has been erased

    @property
    def label(self) -> str:
        return f"{self.name}@{self.number}"

    @property
    def is_python_script(self) -> bool:
        """Whether it is one Python file and nothing else."""
        return self.language == "python" and is_of_one_file(self.digest)

    @property
    def alias(self) -> str:
        """A stand-in for the name of a competitor's bot, such as "#12", that a tournament's plan hashes.

        It lets the name be changed or erased later. No real name can look like it.
        """
        return f"#{self.bot_id}"


def submit(sql: Connection, game: str, submission: Submission, house: bool = False) -> Version:
    """Store a submitted bot, make it the current version under its name, and return that version.

    If the bot has had the same files before, their version is reused.
    """
    name, language = submission.name, submission.language
    digest, archive = submission.bundle.digest, submission.bundle.archive
    bot_id = sql.scalar(select(bots.c.id).where(bots.c.game == game, bots.c.name_key == name_key(name)))
    if bot_id is None:
        new_bot = {"game": game, "name": name, "name_key": name_key(name), "house": house}
        bot_id = added(sql, insert(bots).values(**new_bot, retired=False, current=1))
    its_own = versions.c.bot_id == bot_id
    same_content = versions.c.digest.startswith(submission.bundle.content_digest)
    earlier = sql.execute(select(versions.c.number, versions.c.digest).where(its_own, same_content)).first()
    files.keep(sql, earlier.digest if earlier else digest, archive)  # The earlier copy may have been erased.
    if earlier:
        number = earlier.number
    else:
        number = sql.execute(select(func.count()).where(its_own)).scalar_one() + 1
        new_version = {"bot_id": bot_id, "number": number, "digest": digest, "language": language}
        sql.execute(insert(versions).values(**new_version, submitted_at=now()))
    sql.execute(update(bots).where(bots.c.id == bot_id).values(current=number))
    return _where(sql, its_own, versions.c.number == number)[0]


def find(sql: Connection, game: str, name: str, number: int | None = None) -> Version | None:
    """Return version `number` of the named bot, by default its current version, or None if there is none."""
    wanted = versions.c.number == (bots.c.current if number is None else number)
    return next(iter(_where(sql, bots.c.game == game, bots.c.name_key == name_key(name), wanted)), None)


def get(sql: Connection, version_id: int) -> Version:
    return _where(sql, versions.c.id == version_id)[0]


def versions_of(sql: Connection, bot_ids: Collection[int]) -> list[Version]:
    return _where(sql, bots.c.id.in_(bot_ids))


def every_version(sql: Connection, game: str | None = None) -> list[Version]:
    return _where(sql) if game is None else _where(sql, bots.c.game == game)


def active(sql: Connection, game: str) -> list[Version]:
    """Return the current version of each of a game's bots that is not retired."""
    return [version for version in every_version(sql, game) if version.current and not version.retired]


def set_current(sql: Connection, bot_id: int, number: int | None) -> None:
    """Choose which of a bot's versions plays. With None, none does."""
    sql.execute(update(bots).where(bots.c.id == bot_id).values(current=number or 0))


def set_retired(sql: Connection, bot_id: int, retired: bool) -> None:
    sql.execute(update(bots).where(bots.c.id == bot_id).values(retired=retired))


def forget(sql: Connection, bot_id: int, name: str) -> None:
    """Retire the bot of a person whose data is being erased, and give it the anonymous `name`."""
    rename(sql, bot_id, name, hashed_name=None)
    sql.execute(update(bots).where(bots.c.id == bot_id).values(retired=True, forgotten=True))


def rename(sql: Connection, bot_id: int, name: str, hashed_name: str | None) -> None:
    """Rename a bot. `hashed_name` keeps its old name, which earlier tournaments' plans were hashed with."""
    names = {"name": name, "name_key": name_key(name), "hashed_name": hashed_name}
    sql.execute(update(bots).where(bots.c.id == bot_id).values(names))


def bundle(sql: Connection, digest: str) -> Bundle:
    """Load a bot's files by their digest (content hash). Raise ArenaError if they are erased or damaged."""
    if (found := Bundle(digest, files.archive_of(sql, digest))).is_intact():
        return found
    labels = ", ".join(version.label for version in _where(sql, versions.c.digest == digest)[:3])
    raise ArenaError(f"The stored source of {labels} is damaged. Submit it again, or restore a backup.")


def house_version_ids(sql: Connection) -> set[int]:
    """Return the id of every version of every house bot."""
    return set(sql.scalars(select(versions.c.id).join_from(versions, bots).where(bots.c.house)))


def _where(sql: Connection, *conditions: ColumnElement[Any]) -> list[Version]:
    query = select(versions, bots.c.game, bots.c.name, bots.c.house, bots.c.retired, bots.c.hashed_name)
    query = query.add_columns(bots.c.forgotten, (versions.c.number == bots.c.current).label("current"))
    rows = sql.execute(query.join_from(versions, bots).where(*conditions))
    # The rows are sorted here, because databases disagree about the order of text.
    return sorted(
        (Version(**row._asdict()) for row in rows), key=lambda v: (v.game, name_key(v.name), v.number)
    )
