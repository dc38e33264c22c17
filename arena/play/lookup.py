"""From what a user calls a bot (a path, a name, NAME@N) to the bot, and into the store."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from arena.bots import Bundle, Submission, read_bot
from arena.bots.params import Params, parse_setting, split_setting, with_setting
from arena.errors import ArenaError
from arena.games import find_game
from arena.runner.pools import Pool
from arena.store.workspace import Workspace
from arena.support.names import name_key
from arena.support.resources import MASTER, house_bots, master_files
from arena.support.text import excerpt

if TYPE_CHECKING:
    from arena.store.bots import Version

log = logging.getLogger(__name__)
RESERVED = ("random", "greedy", "expert")
_LONGEST_LABEL = 190  # a saved game has room for 200


class Bot(NamedTuple):
    label: str
    submission: Submission
    house: bool = False
    stored: "Version | None" = None
    setting: Params = {}  # values in place of those that it declares  # noqa: RUF012

    @property
    def params(self) -> Params:
        return self.submission.bundle.params() | self.setting

    def set_to(self, values: Params) -> "Bot":
        setting = self.setting | values
        label = with_setting(split_setting(self.label)[0], setting)
        return self._replace(label=excerpt(label, _LONGEST_LABEL), setting=setting)

    def as_submission(self) -> Submission:
        """With its setting written into its files, to be stored."""
        if not self.setting:
            return self.submission
        return self.submission._replace(bundle=self.submission.bundle.with_params(self.setting))


def find(workspace: Workspace, game: str, wanted: str) -> Bot:
    """A bot, perhaps with a setting after it: `mybot[tempo=3]`."""
    bot, setting = _parts(wanted)
    return _set(_find(workspace, game, bot), setting)


def read(wanted: str, name: str | None) -> Submission:
    """The bot at a path, which may have a setting after it."""
    path, setting = _parts(wanted)
    with about(path):
        bot = read_bot(Path(path), name)
    return _set(Bot(bot.name, bot), setting).as_submission()


def label(workspace: Workspace, game: str, wanted: str) -> str:
    """What that bot is called in practice games, which may outlast its files."""
    try:
        return find(workspace, game, wanted).label
    except ArenaError:
        return wanted


def _parts(wanted: str) -> tuple[str, str]:
    return (wanted, "") if lexists(wanted) else split_setting(wanted)


def _set(bot: Bot, setting: str) -> Bot:
    with about(bot.label):
        return bot.set_to(parse_setting(bot.params, setting)) if setting else bot


def _find(workspace: Workspace, game: str, wanted: str) -> Bot:
    """A house bot's name means that bot; otherwise a path that exists comes before a stored name."""
    if not wanted.strip():
        raise ArenaError("A bot's path or name is empty.")
    if path := house_bots(find_game(game)).get(name_key(wanted)):
        if lexists(wanted):
            log.warning("%s is the house bot. For your own, write ./%s", wanted, wanted)
        return Bot(name_key(wanted), read_bot(path, name_key(wanted)), house=True)
    if lexists(wanted):
        with about(wanted):
            submission = read_bot(Path(wanted))
        return Bot(submission.name, submission)

    if name_key(wanted) == MASTER and (master := _master(workspace, game)):
        return master

    from arena.store import bots

    version = stored_version(workspace, game, wanted)
    with workspace.db.reading() as sql:
        submission = Submission(version.name, version.language, bots.bundle(sql, version.digest))
    return Bot(version.label if "@" in wanted else version.name, submission, version.house, version)


def _master(workspace: Workspace, game: str) -> Bot | None:
    """The name is not reserved: a path comes first, and so does a user's stored bot."""
    if not (files := master_files(find_game(game))) or _is_a_users(workspace, game, MASTER):
        return None
    bundle = Bundle.of({name: path.read_bytes() for name, path in files.items()})
    return Bot(MASTER, Submission(MASTER, "python", bundle), house=True)


def _is_a_users(workspace: Workspace, game: str, name: str) -> bool:
    from arena.store import bots

    with workspace.db.reading() as sql:
        stored = bots.find(sql, game, name)
    return bool(stored and not stored.house)


def stored_version(workspace: Workspace, game: str, wanted: str) -> "Version":
    from arena.store import bots

    parts = re.fullmatch(r"(.*)@([0-9]{1,9})", wanted)
    name, number = (parts[1], int(parts[2])) if parts else (wanted, None)
    with workspace.db.reading() as sql:
        if name.isprintable() and (version := bots.find(sql, game, name, number)):
            return version
        known = bots.every_version(sql, game)
    if numbers := [version.number for version in known if name_key(version.name) == name_key(name)]:
        lack = f"no version {number}" if number is not None else "no version from before the deadline"
        raise ArenaError(f"{name} has {lack}. Its newest is {max(numbers)}.")
    if name_key(name) in house_bots(find_game(game)):
        raise ArenaError(f"{name} has not played here yet. Run `arena tournament`, or check --results.")
    names = dict.fromkeys([*house_bots(find_game(game)), *(version.name for version in known)])
    raise ArenaError(
        f"There is no file, folder or stored {game} bot called {excerpt(wanted)!r}. "
        f"Check the path, or choose from: {excerpt(', '.join(names))}."
    )


def stored_versions(workspace: Workspace, game: str, wanted: str) -> list["Version"]:
    """NAME@N, or every version of the bot that a name or a path stands for, that has any setting given."""
    from arena.store import bots

    bot, setting = _parts(wanted)
    name = find(workspace, game, bot).label if lexists(bot) else bot
    version = stored_version(workspace, game, name)
    values = (find(workspace, game, wanted).setting if setting else {}).items()
    with workspace.db.reading() as sql:
        own = [other for other in bots.every_version(sql, game) if other.bot_id == version.bot_id]
        own = [version] if "@" in name else own
        own = [one for one in own if not values or values <= bots.bundle(sql, one.digest).params().items()]
    if not own:
        raise ArenaError(f"No stored version of {name} has those values. `arena submit` stores one.")
    return own


def ready(workspace: Workspace, pool: Pool, game: str, wanted: Sequence[str]) -> list[Bot]:
    """The bots for unrated play: built, and not stored."""
    found = [find(workspace, game, one) for one in wanted]
    for bot in found:
        with about(bot.label):
            pool.prepare(bot.submission.bundle)
    return found


def is_reserved(game: str, name: str) -> bool:
    return name_key(name) in (*RESERVED, *house_bots(find_game(game)))


def is_house_name(game: str, name: str) -> bool:
    """`master` too, which an author may take, but a competitor may not."""
    return is_reserved(game, name) or name_key(name) == MASTER


def check_name_is_free(
    game: str, name: str, remedy: str = "Rename the file, or use --name or bot.toml."
) -> None:
    if is_reserved(game, name):
        raise ArenaError(f"The name {name} belongs to a house bot. {remedy}")


def store(workspace: Workspace, game: str, bot: Bot) -> "Version":
    from arena.store import bots, contest

    if bot.stored and not bot.setting:
        return bot.stored
    if not bot.house:
        check_name_is_free(game, bot.submission.name)
    with workspace.db.writing() as sql:
        holder = bots.find(sql, game, bot.submission.name)
        if holder and holder.house and not bot.house:
            raise ArenaError(
                f"The name {holder.name} belongs to a house bot. Rename the file, or use --name."
            )
        if holder and holder.house and contest.has_begun(sql):
            return holder  # an upgrade must not change what a contest's entries are measured against
        return bots.submit(sql, game, bot.as_submission(), bot.house)


@contextmanager
def about(bot: str) -> Iterator[None]:
    """Says which bot an error is about."""
    try:
        yield
    except ArenaError as error:
        raise type(error)(f"{excerpt(bot)}: {error}") from None
