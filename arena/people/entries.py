"""Decides which version is a competitor's entry: the one that plays for them in a game.

The function `entry` has the rule. The database marks the result as the bot's current version, so that
leaderboards and tournaments need not know about people. Whatever can change an entry calls `update` in the
same transaction.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby

from arena.bots import Submission
from arena.records.check_report import CheckReport
from arena.store import bots, submissions
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.past import BotState
from arena.store.submissions import StoredSubmission


def entry(
    sql: Connection, competitor_id: int, game: str, contest: Contest | None, as_of: datetime = datetime.max
) -> Version | None:
    """Return the version that plays for a competitor in a game, or None.

    It is the last that passed its check, or that they chose, by their deadline. A class's hand-in counts only
    if they have uploaded and chosen none.

    A version that the organiser has since stored under that bot's name stands in for it. A disqualified
    competitor has no entry, and a team's member has none, as the entry is the team's. `as_of` ignores what
    came later.
    """
    competitor = stored.get_competitor(sql, competitor_id)
    if competitor.disqualified or competitor.team_id:
        return None
    deadline = contest.deadline_for(competitor) if contest else None
    until = min(deadline.replace(tzinfo=None), as_of) if deadline else as_of
    picks = submissions.picks_of(sql, competitor_id, game)
    in_time = (bots.get(sql, pick.version_id) for pick in reversed(picks) if pick.at <= until)
    picked = next((version for version in in_time if version.submitted_at <= as_of), None)
    if picked is None:
        return None
    current = _current(bots.versions_of(sql, [picked.bot_id]), as_of)
    return current if current and all(current.id != pick.version_id for pick in picks) else picked


def own_versions(sql: Connection, competitor_id: int, game: str | None = None) -> list[Version]:
    """Return every version of a competitor's bots, in one game or in all."""
    sent = submissions.submissions_of(sql, competitor_id)
    return bots.versions_of(sql, {one.bot_id for one in sent if one.bot_id and game in (None, one.game)})


def accept(
    sql: Connection,
    submission: StoredSubmission,
    bot: Submission,
    report: CheckReport,
    contest: Contest | None = None,
) -> Version:
    """Store a submission that passed its check. If it came in time, it becomes its owner's entry."""
    owner_id, game = submission.competitor_id, submission.game
    earlier = bots.find(sql, game, bot.name, 1)
    known = {version.id for version in bots.versions_of(sql, [earlier.bot_id] if earlier else [])}
    withdrawn = _is_withdrawn(own_versions(sql, owner_id, game))
    version = bots.submit(sql, game, bot)
    submissions.settle(sql, submission.id, report, version, new=version.id not in known)
    _put_in_play(sql, owner_id, game, contest, withdrawn)
    return version


def choose(sql: Connection, competitor_id: int, version: Version, contest: Contest) -> None:
    """Make one of a competitor's earlier versions their entry again."""
    withdrawn = _is_withdrawn(own_versions(sql, competitor_id, version.game))
    submissions.add_choice(sql, competitor_id, version.id)
    bots.set_current(sql, version.bot_id, version.number)  # replaces any that the organiser stored
    _put_in_play(sql, competitor_id, version.game, contest, withdrawn)


def update(sql: Connection, competitor_id: int, contest: Contest | None) -> None:
    """Leave only a competitor's entries in play, after a change of deadline, team or disqualification."""
    for game, own in groupby(own_versions(sql, competitor_id), key=lambda version: version.game):
        wanted = entry(sql, competitor_id, game, contest)
        if not (wanted and wanted.current and not wanted.retired):
            _put_in_play(sql, competitor_id, game, contest, _is_withdrawn(list(own)))


def update_all(sql: Connection, contest: Contest | None) -> None:
    """Update every competitor's entries, after a change to the contest's settings."""
    for competitor in stored.every_competitor(sql):
        update(sql, competitor.id, contest)


def states_as_of(
    sql: Connection, contest: Contest, games: Iterable[str], moment: datetime
) -> dict[int, BotState]:
    """Return, by bot id, which version was current at `moment` and whether the bot was retired.

    Only bots that have had a new version, or a new choice by their owner, since then are included.

    A disqualification, or the organiser's retiring of a bot, counts even if it came later.
    """
    states = {}
    for game in games:
        for bot_id, versions in groupby(bots.every_version(sql, game), key=lambda version: version.bot_id):
            if (then := _current(list(versions), moment)) and not then.current:
                states[bot_id] = BotState(then.number, then.retired)
        for competitor_id in submissions.with_picks(sql, game):
            own = own_versions(sql, competitor_id, game)
            times = [pick.at for pick in submissions.picks_of(sql, competitor_id, game)]
            if max(times + [version.submitted_at for version in own]) <= moment:
                continue
            if then := entry(sql, competitor_id, game, contest, as_of=moment):
                states |= _states(own, then, _is_withdrawn(own))
    return states


def _current(versions: Sequence[Version], as_of: datetime) -> Version | None:
    """Return one bot's current version or, if that was stored after `as_of`, its newest that was not."""
    current = next((version for version in versions if version.current), None)
    if current is None or current.submitted_at <= as_of:
        return current
    return max((version for version in versions if version.submitted_at <= as_of), default=None)


def _is_withdrawn(own: Sequence[Version]) -> bool:
    """Say whether the organiser has retired a competitor's entry. No later submission undoes that."""
    return bool(own) and all(version.retired for version in own)


def _states(own: Sequence[Version], wanted: Version | None, withdrawn: bool) -> dict[int, BotState]:
    """Return, by bot id, the current version and retirement that leave only `wanted` in play.

    `own` is all of one competitor's versions in a game. `withdrawn` retires `wanted` too.
    """
    if wanted is None:  # the bots are not retired, as an extension or a reinstatement may bring one back
        return {version.bot_id: BotState(0, version.retired) for version in own}
    current = {version.bot_id: version.number for version in own if version.current}
    states = {version.bot_id: BotState(current.get(version.bot_id, 0), retired=True) for version in own}
    return states | {wanted.bot_id: BotState(wanted.number, withdrawn)}


def _put_in_play(
    sql: Connection, competitor_id: int, game: str, contest: Contest | None, withdrawn: bool
) -> None:
    own, wanted = own_versions(sql, competitor_id, game), entry(sql, competitor_id, game, contest)
    for bot_id, state in _states(own, wanted, withdrawn).items():
        bots.set_current(sql, bot_id, state.current)
        bots.set_retired(sql, bot_id, state.retired)
