"""What the site knows of a contest: its title, its games, its deadline, and whether it is frozen."""

from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from arena.errors import ArenaError
from arena.store import tournaments
from arena.store.boards import StoredLeaderboard
from arena.store.database import Connection
from arena.store.workspace import Workspace
from arena.support.text import decode, excerpt

_Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Masthead(msgspec.Struct):
    title: str
    games: dict[str, Any] | None = None
    deadline: _Moment | None = None
    freeze: _Moment | None = None

    def __post_init__(self) -> None:
        self.deadline = self.deadline and self.deadline.astimezone(UTC)

    def is_open(self) -> bool:
        return self.deadline is None or datetime.now(UTC) <= self.deadline

    def owns(self, board: StoredLeaderboard) -> bool:
        """Whether that is one of the contest's leaderboards, and not a side tournament's."""
        return not self.games or msgspec.to_builtins(board.conditions) in self.games.values()

    @property
    def frozen_at(self) -> datetime | None:
        """As the database has its times. None until that time has come."""
        due = self.freeze is not None and self.freeze <= datetime.now(UTC)
        return self.freeze.astimezone(UTC).replace(tzinfo=None) if self.freeze and due else None

    def frozen_games(self, sql: Connection) -> list[str]:
        """Each thaws when its own final has been played."""
        if (moment := self.frozen_at) is None:
            return []
        over = tournaments.finals_since(sql, moment)
        return [game for game in self.games or () if game not in over]


def read_masthead(workspace: Workspace) -> Masthead | None:
    file = workspace.contest_file
    try:
        return msgspec.json.decode(decode(file.read_bytes()), type=Masthead)
    except FileNotFoundError:
        return None
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ArenaError(
            f'{file} must be like {{"title": "Spring Cup"}} ({excerpt(str(error))}). Mend or delete it.'
        ) from None
