"""Finds the bot that a user means by a path, a name or NAME@N, and stores it."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from arena.analysis.evaluators import require_learned
from arena.bots import Bundle, Submission, read_bot
from arena.bots.house import MASTER, SEARCH, SEARCH_PARAMS, house_bots, master_files
from arena.bots.params import Params, name_in, parse_setting, split_setting, with_setting
from arena.errors import ArenaError
from arena.games import find_game
from arena.play.own_bots import note_origin
from arena.records.record import Conditions, SeatedBot
from arena.runner.pools import Pool
from arena.store.workspace import Workspace
from arena.support.names import name_key
from arena.support.text import excerpt

if TYPE_CHECKING:
    from arena.store.bots import Version

log = logging.getLogger(__name__)
RESERVED = ("random", "greedy", "expert", MASTER)
_LONGEST_LABEL = 190  # a saved game's names may have 200 characters


class Bot(NamedTuple):
    """A bot that is ready to play, with the label under which it is shown."""

    label: str
    submission: Submission
    house: bool = False
    stored: "Version | None" = None
    setting: Params = {}  # replaces values in its bot.toml  # noqa: RUF012

    @property
    def params(self) -> Params:
        return self.submission.bundle.params() | self.setting

    def seated(self) -> SeatedBot:
        """Return what a series needs to know of this bot."""
        return SeatedBot(self.submission.bundle.digest, self.label, self.house, self.setting)

    def set_to(self, values: Params) -> "Bot":
        """Return this bot with `values` for some of its parameters, and a label such as `mybot[depth=2]`."""
        setting = self.setting | values
        label = with_setting(split_setting(self.label)[0], setting)
        return self._replace(label=excerpt(label, _LONGEST_LABEL), setting=setting)

    def require_rules(self, conditions: Conditions) -> None:
        """Raise ArenaError if this is a `master` that cannot play by these rules."""
        if self.house and self.submission.name == MASTER:
            require_learned(self.submission.bundle.listing(), conditions.load_game())

    def as_submission(self) -> Submission:
        """Return the bot's files with its chosen parameter values written in, ready to be stored."""
        if not self.setting:
            return self.submission
        return self.submission._replace(bundle=self.submission.bundle.with_params(self.setting))


def find(workspace: Workspace, game: str, wanted: str) -> Bot:
    """Return the bot that `wanted` names. It may end in parameter values, as in `mybot[tempo=3]`."""
    bot, setting = _parts(wanted)
    return _with_setting(_find(workspace, game, bot), setting)


def read(wanted: str, name: str | None) -> Submission:
    """Return the bot at a path, which may end in parameter values. `name` replaces the bot's own name."""
    path, setting = _parts(wanted)
    with about(path):
        bot = read_bot(Path(path), name)
    submission = _with_setting(Bot(bot.name, bot), setting).as_submission()
    note_origin(submission.bundle, Path(path))
    return submission


def as_seated(workspace: Workspace, game: str, wanted: str) -> SeatedBot:
    """Return a bot as practice games record it, or only its name if its files are gone."""
    try:
        return find(workspace, game, wanted).seated()
    except ArenaError:
        return SeatedBot(name=wanted)


def _parts(wanted: str) -> tuple[str, str]:
    """Split `mybot[depth=2]` into the bot and its parameter values, unless it is a path that exists."""
    return (wanted, "") if lexists(wanted) else split_setting(wanted)


def _with_setting(bot: Bot, setting: str) -> Bot:
    with about(bot.label):
        return bot.set_to(parse_setting(bot.params, setting)) if setting else bot


def _find(workspace: Workspace, game: str, wanted: str) -> Bot:
    """Return the house bot with this name or, failing that, the bot at this path, or the stored one."""
    if not wanted.strip():
        raise ArenaError("A bot's path or name is empty.")
    if house_bot := _house_bot(workspace, game, name_key(wanted)):
        if lexists(wanted):
            log.warning("%s is the house bot. For your own, write ./%s", wanted, wanted)
        return house_bot
    if lexists(wanted):
        with about(wanted):
            submission = read_bot(Path(wanted))
        note_origin(submission.bundle, Path(wanted))
        return Bot(submission.name, submission)

    from arena.store import bots

    version = stored_version(workspace, game, wanted)
    with workspace.db.reading() as sql:
        submission = Submission(version.name, version.language, bots.bundle(sql, version.digest))
    return Bot(version.label if "@" in wanted else version.name, submission, version.house, version)


def _house_bot(workspace: Workspace, game: str, name: str) -> Bot | None:
    """Return the house bot with this name. A `master` that a user stored with an earlier release hides it."""
    if path := house_bots(find_game(game)).get(name):
        submission = read_bot(path, name)
        if path == SEARCH:
            submission = submission._replace(bundle=submission.bundle.with_params(SEARCH_PARAMS[name]))
        return Bot(name, submission, house=True)
    if (
        name != MASTER
        or not (files := master_files(find_game(game), workspace.folder))
        or _is_stored_by_a_user(workspace, game, name)
    ):
        return None
    bundle = Bundle.of({name: path.read_bytes() for name, path in files.items()})
    return Bot(MASTER, Submission(MASTER, "python", bundle), house=True)


def _is_stored_by_a_user(workspace: Workspace, game: str, name: str) -> bool:
    from arena.store import bots

    with workspace.db.reading() as sql:
        stored = bots.find(sql, game, name)
    return bool(stored and not stored.house)


def stored_version(workspace: Workspace, game: str, wanted: str) -> "Version":
    """Return version N for NAME@N, or a bot's current version for NAME.

    A student's real name also finds the bot that plays under their pseudonym.
    """
    from arena.store import bots, people

    parts = re.fullmatch(r"(.*)@([0-9]{1,9})", wanted)
    name, number = (parts[1], int(parts[2])) if parts else (wanted, None)
    with workspace.db.reading() as sql:
        if name.isprintable() and (version := bots.find(sql, game, name, number)):
            return version
        pseudonym = people.pseudonym_of(sql, name)
        if pseudonym and (version := bots.find(sql, game, pseudonym, number)):
            return version
        known = bots.every_version(sql, game)
    if numbers := [version.number for version in known if name_key(version.name) == name_key(name)]:
        lack = f"no version {number}" if number is not None else "no version from before the deadline"
        raise ArenaError(f"{name} has {lack}. Its newest is {max(numbers)}.")
    if name_key(name) in house_bots(find_game(game)):
        raise ArenaError(
            f"{name} has not played here yet. Run `arena tournament`, or use the results folder that has it."
        )
    if name_key(name) == MASTER and not master_files(find_game(game), workspace.folder):
        raise ArenaError(f"{game} has no master here yet.", "learn")
    if lexists(wanted):
        raise ArenaError(
            f"{excerpt(wanted)} is a path, and not a stored bot's name. `arena bots` lists those."
        )
    names = dict.fromkeys([*house_bots(find_game(game)), *(version.name for version in known)])
    raise ArenaError(
        f"There is no file, folder or stored {game} bot called {excerpt(wanted)!r}. "
        f"Check the path, or choose from: {excerpt(', '.join(names))}."
    )


def stored_versions(workspace: Workspace, game: str, wanted: str) -> list["Version"]:
    """Return one stored version for NAME@N, or all of a bot's for a name or a path.

    A suffix such as `[depth=2]` keeps only the versions with those parameter values.
    """
    from arena.store import bots

    bot, setting = _parts(wanted)
    name = _stored_name_of(workspace, game, bot) if lexists(bot) else bot
    version = stored_version(workspace, game, name)
    values = (find(workspace, game, wanted).setting if setting else {}).items()
    with workspace.db.reading() as sql:
        own = [other for other in bots.every_version(sql, game) if other.bot_id == version.bot_id]
        own = [version] if "@" in name else own
        own = [one for one in own if not values or values <= bots.bundle(sql, one.digest).params().items()]
    if not own:
        raise ArenaError(f"No stored version of {name} has those values. `arena submit` stores one.")
    return own


def _stored_name_of(workspace: Workspace, game: str, path: str) -> str:
    """Return the name of the bot at a path. Raise ArenaError if no bot is stored under that name."""
    name = find(workspace, game, path).label
    try:
        stored_version(workspace, game, name)
    except ArenaError:
        raise ArenaError(f"{name} is not stored, so it has no rated games.", "list_practice") from None
    return name


def ready(workspace: Workspace, pool: Pool, game: str, wanted: Sequence[str]) -> list[Bot]:
    """Find and build these bots, without storing them.

    A bot that has the label of an earlier, different one is told apart by its path, as in `bot@old/bot.py`.
    """
    found: list[Bot] = []
    for one in wanted:
        bot = find(workspace, game, one)
        if any(other.label == bot.label and other.seated() != bot.seated() for other in found):
            bot = bot._replace(label=excerpt(f"{name_in(bot.label)}@{one}", _LONGEST_LABEL))
        found.append(bot)
    build(pool, found)
    return found


def build(pool: Pool, bots: Sequence[Bot]) -> None:
    """Build these bots, or raise an error that names the first one that does not build."""
    for bot in bots:
        with about(bot.label):
            pool.prepare(bot.submission.bundle)


def is_reserved(game: str, name: str) -> bool:
    """Say whether a name is kept for a house bot."""
    return name_key(name) in (*RESERVED, *house_bots(find_game(game)))


def check_name_is_free(
    game: str, name: str, remedy: str = "Rename the file, or give another name in bot.toml."
) -> None:
    if is_reserved(game, name):
        raise ArenaError(f"The name {name} belongs to a house bot. {remedy}")


def store(workspace: Workspace, game: str, bot: Bot) -> "Version":
    """Store a bot if its files are new, and return its version."""
    from arena.store import bots, contest, people, submissions

    if bot.stored and not bot.setting:
        return bot.stored
    if not bot.house:
        check_name_is_free(game, bot.submission.name)
    with workspace.db.writing() as sql:
        holder = bots.find(sql, game, bot.submission.name)
        if holder and holder.house and not bot.house:  # a house bot that its game no longer has
            raise ArenaError(f"The name {holder.name} belongs to a house bot. Give the bot another name.")
        if holder and holder.house and submissions.any_exist(sql):
            return holder  # an upgrade must not change what a contest's entries are measured against
        submission = bot.as_submission()
        # A bot with a student's real name is stored under their pseudonym, so that the name is not published.
        # In a contest that would replace their entry, so the name stays.
        if not (holder or bot.house or contest.hosted_contest(workspace)):
            submission = submission._replace(
                name=people.pseudonym_of(sql, submission.name) or submission.name
            )
        return bots.submit(sql, game, submission, bot.house)


@contextmanager
def about(bot: str) -> Iterator[None]:
    """Put the bot's name in front of any error that the block raises."""
    try:
        yield
    except ArenaError as error:
        error.args = (f"{excerpt(bot)}: {error}",)
        raise
