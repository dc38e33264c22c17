"""All that a competitor has sent for one game, and which of it counts."""

from datetime import UTC
from typing import NamedTuple

from arena.people import entries
from arena.site import paths
from arena.store import leaderboards
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.contest import Contest
from arena.store.people import Competitor, StoredSubmission
from arena.store.workspace import Workspace


class Holdings(NamedTuple):
    game: str
    entry: Version | None
    versions: list[Version]  # newest first
    receipts: list[StoredSubmission]  # likewise
    late: set[int]  # the ids of those that came after their deadline
    pages: dict[int, str]  # by bot id, the public ones that there are

    def is_entry(self, receipt: StoredSubmission) -> bool:
        return self.entry is not None and (receipt.bot_id, receipt.version) == (
            self.entry.bot_id,
            self.entry.number,
        )


def read(workspace: Workspace, contest: Contest, competitor: Competitor, game: str | None) -> Holdings:
    """With no game, the one that they last submitted for."""
    deadline = contest.deadline_for(competitor)
    with workspace.db.reading() as sql:
        sent = [one for one in stored.submissions_of(sql, competitor.id)[::-1] if one.game in contest.games]
        game = contest.conditions(game or (sent[0].game if sent else next(iter(contest.games)))).game
        versions = sorted(entries.own_versions(sql, competitor.id, game), reverse=True)
        board_id = leaderboards.find(sql, contest.games[game]) or 0
        pages = {version.bot_id: paths.bot(board_id, version.bot_id) for version in versions}
        return Holdings(
            game=game,
            entry=entries.entry(sql, competitor.id, game, contest),
            versions=versions,
            receipts=[one for one in sent if one.game == game],
            late={one.id for one in sent if deadline and one.received_at.replace(tzinfo=UTC) > deadline},
            pages={bot_id: page for bot_id, page in pages.items() if (workspace.site / page).is_file()},
        )
