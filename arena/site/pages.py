"""Which pages there are, and what goes on each."""

import json
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from arena.errors import ArenaError
from arena.games import Game, find_game, game_names
from arena.results.leaderboard import RatedBot
from arena.site import highlights, paths, reports
from arena.site.charts import Axis, Link
from arena.site.draft import replacing
from arena.site.field import Field
from arena.site.highlights import Highlight
from arena.site.render import compiled_in
from arena.site.replay import replay_assets, replay_page
from arena.site.reports import Summary
from arena.site.writer import Writer, read_masthead
from arena.stats.score import Z_95, Score
from arena.store import boards, bots, site_queries
from arena.store.boards import Board
from arena.store.database import Connection
from arena.store.workspace import Workspace
from arena.support.resources import TEMPLATES
from arena.support.tables import csv_text

ASSETS = ("theme.css", "site.css", "site.js", "icon.svg")
NEWEST_TOURNAMENTS, LARGEST_TOURNAMENTS = 20, 5  # of a board, that have a page
CHART_POINTS = 60
MOST_OPPONENTS = 200  # on a bot's page


class Overview(NamedTuple):
    """What the home page keeps of a board."""

    board: Link
    sandboxed: bool
    leaders: list[tuple[Link, RatedBot]]
    games: int
    tournaments: int
    latest: list[Summary]
    watch: Highlight | None


def write_site(workspace: Workspace) -> None:
    with (
        replacing(workspace.site, workspace.locks / "site.lock") as draft,
        compiled_in(workspace.cache / "templates"),
        workspace.db.reading() as sql,
    ):
        stored = boards.every_board(sql)
        known = [board for board in stored if _installed(board.conditions.game, board.conditions.version)]
        newest = {board.conditions.game: paths.board(board.id) for board in reversed(known)}
        games = [game for name in game_names() if (game := _installed(name))]
        if (contest := read_masthead(workspace.folder / "contest.json")) and contest.games:
            games = [game for game in games if game.name in contest.games or game.name in newest]
        games.sort(key=lambda game: game.name not in newest)
        site = Writer(draft, contest, games, newest)
        overviews = defaultdict(list)
        for board in known:
            siblings = [other for other in known if other.conditions.game == board.conditions.game]
            overviews[board.conditions.game].append(_write_board(site, sql, Field(sql, board), siblings))
        every = [overview for of_game in overviews.values() for overview in of_game]
        site.page(
            paths.INDEX,
            "index.html",
            games=[(game, overviews[game.name], len(bots.active(sql, game.name))) for game in games],
            every=every,
            latest=sorted((line for overview in every for line in overview.latest), reverse=True),
            missing=sorted({board.conditions.game for board in stored if board not in known}),
        )
        site.docs()
        for name in ASSETS:
            draft.write(f"assets/{name}", (TEMPLATES / "assets" / name).read_bytes())
        for path, text in replay_assets().items():
            draft.write(path, text)


def _installed(name: str, version: int | None = None) -> type[Game] | None:
    """One plug-in that is gone or broken must not take the other games' pages with it."""
    try:
        return find_game(name, version)
    except ArenaError:
        return None


def _write_board(site: Writer, sql: Connection, field: Field, siblings: list[Board]) -> Overview:
    chosen = highlights.choose(sql, field)
    latest = _write_tournaments(site, sql, field, chosen)
    _write_pairings(site, field, chosen)
    _write_bots(site, sql, field, chosen, latest)

    data = field.leaderboard._replace(others=[board for board in siblings if board.id != field.id]).as_json()
    site.draft.write(paths.board(field.id, "json"), json.dumps(data, indent=1))
    site.draft.write(paths.board(field.id, "csv"), csv_text(data["bots"]).encode("utf-8-sig"))  # for Excel
    count = site_queries.tournament_count(sql, field.id)
    site.page(
        field.path,
        "board.html",
        field=field,
        remarks=data["remarks"],
        siblings=[Link(board.conditions.label, paths.board(board.id)) for board in siblings],
        downloads=[Link(kind.upper(), paths.board(field.id, kind)) for kind in ("json", "csv")],
        watch=chosen,
        latest=latest,
        tournaments=count,
    )
    return Overview(
        board=Link(field.label, field.path),
        sandboxed=field.conditions.sandboxed,
        leaders=[(field.link(row.version.id), row) for row in field.rated if not row.placing.group][:5],
        games=field.games,
        tournaments=count,
        latest=latest,
        watch=next(iter(chosen), None),
    )


def _write_tournaments(site: Writer, sql: Connection, field: Field, chosen: list[Highlight]) -> list[Summary]:
    summaries = []
    for number in site_queries.notable_tournaments(sql, field.id, NEWEST_TOURNAMENTS, LARGEST_TOURNAMENTS):
        summary, details = reports.report(sql, field, number)
        watch = [game for game in chosen if game.tournament_id == number]
        site.page(summary.path, "tournament.html", field=field, summary=summary, watch=watch, **details)
        summaries.append(summary)
    return summaries


def _write_pairings(site: Writer, field: Field, chosen: list[Highlight]) -> None:
    games = defaultdict(list)
    for game in chosen:
        games[frozenset((game.winner.version.id, game.loser.version.id))].append(game)
    for ids, (high, low) in field.pairings.items():
        path, watch = paths.pairing(field.id, high.version.bot_id, low.version.bot_id), games[frozenset(ids)]
        site.page(path, "pairing.html", field=field, high=high, low=low, watch=watch)
        for game in watch:
            root = paths.root(game.path)
            back = (f"{high.version.name} vs {low.version.name}", root + path)
            site.lasting(game.path, (game.saved, back), partial(replay_page, game.saved, root, back))


def _write_bots(
    site: Writer, sql: Connection, field: Field, chosen: list[Highlight], latest: list[Summary]
) -> None:
    histories = site_queries.rating_histories(sql, field.id, CHART_POINTS)
    seconds = boards.seconds_per_move(sql, field.id)
    place = {row.version.id: at for at, row in enumerate(field.rows)}
    for row in field.rows:
        bot, history = row.version, histories.get(row.version.bot_id, [])
        met = sorted(field.opponents(row, MOST_OPPONENTS), key=lambda other: place[other.version.id])
        opponents = [(other, field.score(bot.id, other.version.id)) for other in met]
        spans = [(point.mu - Z_95 * point.sigma, point.mu + Z_95 * point.sigma) for point in history]
        site.page(
            paths.bot(field.id, bot.bot_id),
            "bot.html",
            field=field,
            row=row,
            total=sum(field.by_seat[bot.id], Score()),
            opponents=opponents,
            versions=[
                (version, sum(field.by_seat[version.id], Score()))
                for version in reversed(field.versions.values())
                if version.bot_id == bot.bot_id
            ],
            history=history,
            spans=spans,
            axis=Axis.over(end for span in spans for end in span),
            tournaments={summary.id: summary.path for summary in latest},
            seconds=seconds.get(bot.id),
            wins=[game for game in chosen if game.winner is row],
            losses=[game for game in chosen if game.loser is row],
        )
