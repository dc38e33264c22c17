"""Writes the site's pages, and decides what goes on each."""

import json
from collections import defaultdict
from typing import NamedTuple

from arena.games import Game, game_names
from arena.games.registry import installed
from arena.reports.leaderboard import RatedBot
from arena.site import manual, paths
from arena.site.browser.pages import write_play_pages
from arena.site.charts import GRID_BOTS, Axis
from arena.site.field import Field, ranking_beside
from arena.site.header import is_outside_contest, offered, public_view
from arena.site.highlights import Highlight, Highlights, varied
from arena.site.paths import Link
from arena.site.render import caching_templates
from arena.site.replay import replay_assets
from arena.site.staging import SiteUpdate
from arena.site.starters import LANGUAGE_TITLES, starter_zip
from arena.site.tournament import Summary, TournamentPage
from arena.site.writer import Writer
from arena.stats.score import Score
from arena.stats.wilson import Z_95
from arena.store import bots, games, leaderboards, site_queries
from arena.store.contest import Contest, saved_contest
from arena.store.database import Connection
from arena.store.leaderboards import StoredLeaderboard
from arena.store.workspace import Workspace
from arena.support.resources import TEMPLATES
from arena.support.tables import Row, csv_text

ASSETS = ("theme.css", "site.css", "site.js", "icon.svg")
NEWEST_TOURNAMENTS, LARGEST_TOURNAMENTS = 20, 5  # of each leaderboard, that have a page
CHART_POINTS = 60
MOST_OPPONENTS = 200  # on a bot's page
# Each side of a pairing has two wins to watch if there are few pairings, and otherwise one. In a
# tournament with more than many, only the winning side has one.
FEW_PAIRINGS, MANY_PAIRINGS = 6, 16


class Overview(NamedTuple):
    """What the home page shows of one leaderboard."""

    board: Link
    sandboxed: bool
    leaders: list[tuple[Link, RatedBot]]
    games: int
    tournaments: int
    latest: list[Summary]
    watch: Highlight | None


def write_site(workspace: Workspace, update: SiteUpdate) -> list[str]:
    """Write every page of the site, and return a warning for each damaged thing that was skipped."""
    with (
        caching_templates(workspace.cache / "templates"),
        workspace.db.reading() as sql,
        public_view(sql, saved_contest(workspace)) as header,
    ):
        stored, contest = leaderboards.every_leaderboard(sql), header.contest
        known = offered(stored, contest)
        played = {board.conditions.game for board in known}
        names = sorted({*game_names(), *played, *(contest.games if contest else ())})
        every_game = [game for name in names if (game := installed(name))]
        featured = [
            game for game in every_game if not (contest and contest.games) or game.name in contest.games
        ]
        shown = [game for game in every_game if game in featured or game.name in played]
        site = Writer(
            update, header, sorted(shown, key=lambda game: game.name not in played), workspace.cache
        )
        overviews, outside = defaultdict(list), []
        for board in known:
            siblings = [other for other in known if other.conditions.game == board.conditions.game]
            overview = _write_leaderboard(site, sql, field := Field(sql, board), siblings)
            if is_outside_contest(board, contest):
                outside.append(Link(f"{field.game.title}: {field.label}", field.path))
            else:
                overviews[field.game.name].append(overview)
        every = [overview for of_game in overviews.values() for overview in of_game]
        featured.sort(key=lambda game: game.name not in overviews)
        site.page(
            paths.INDEX,
            "index.html",
            games=[(game, overviews[game.name], len(bots.active(sql, game.name))) for game in featured],
            about=header.details.about and manual.organisers_html(header.details.about),
            every=every,
            outside=outside,
            latest=sorted((line for overview in every for line in overview.latest), reverse=True),
            missing=sorted({board.conditions.game for board in stored if board not in known}),
        )
        site.docs()
        copy = workspace.offline if workspace.offline.is_dir() else None
        write_play_pages(site, [_as_played(game, contest) for game in shown], copy)
        if contest and contest.games:
            _write_submit_page(site, featured)
        write_assets(update)
    return site.skipped


def _as_played(game: type[Game], contest: Contest | None) -> Game:
    """Return a game with the contest's rules, if those are installed, or else with the standard ones."""
    conditions = contest.games.get(game.name) if contest else None
    return conditions.load_game() if conditions and installed(conditions.game, conditions.version) else game()


def write_assets(update: SiteUpdate) -> None:
    """Write the styles and scripts of the site's pages and replays."""
    for name in ASSETS:
        update.write(f"assets/{name}", (TEMPLATES / "assets" / name).read_bytes())
    for path, text in replay_assets().items():
        update.write(path, text)


def _write_submit_page(site: Writer, contest_games: list[type[Game]]) -> None:
    """Write the page, with its starters, to which Submit leads in a copy of a contest's site."""
    downloads: dict[str, list[Link]] = defaultdict(list)
    for game in contest_games:
        for language, title in LANGUAGE_TITLES.items():
            site.update.write(path := paths.starter(game.name, language), starter_zip(game.name, language))
            downloads[game.title].append(Link(title, path))
    site.page(paths.SUBMIT, "submit.html", downloads=downloads)


def _write_leaderboard(
    site: Writer, sql: Connection, field: Field, siblings: list[StoredLeaderboard]
) -> Overview:
    highlights = Highlights(site, sql, field)
    latest = _write_tournaments(site, sql, field, highlights)
    chosen = _write_pairings(site, field, highlights)
    chosen += _write_bots(site, sql, field, highlights, chosen, latest)

    data = field.leaderboard._replace(others=[board for board in siblings if board.id != field.id]).as_json()
    site.update.write(paths.leaderboard(field.id, "json"), json.dumps(data, indent=1))
    table = csv_text(map(_flat, data["bots"])).encode("utf-8-sig")  # Excel needs the byte order mark.
    download = paths.leaderboard_download(field.id, field.game.name)
    for path in (paths.leaderboard(field.id, "csv"), download):
        site.update.write(path, table)
    count = site_queries.tournament_count(sql, field.id)
    site.page(
        field.path,
        "leaderboard.html",
        field=field,
        remarks=data["remarks"],
        siblings=[Link(board.conditions.label, paths.leaderboard(board.id)) for board in siblings],
        downloads=[Link("JSON", paths.leaderboard(field.id, "json")), Link("CSV", download)],
        watch=varied(chosen, 6),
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
        watch=next(iter(varied(chosen, 1)), None),
    )


def _flat(bot: Row) -> Row:
    """Flatten a leaderboard's row for CSV, adding a column for each number that is nested in it."""
    rating = bot["without_luck"] or {}
    low, high = rating.get("interval", (None, None))
    figures = {name: rating.get(name) for name in ("mu", "sigma", "rank")} | {"low": low, "high": high}
    played = {name: value for name, value in bot.items() if name != "without_luck"}
    ends = [*(bot["rank_range"] or (None, None)), *(bot["interval"] or (None, None))]
    ranges = dict(zip(("best_rank", "worst_rank", "low", "high"), ends, strict=True))
    return played | {f"without_luck_{name}": value for name, value in figures.items()} | ranges


def _write_tournaments(site: Writer, sql: Connection, field: Field, highlights: Highlights) -> list[Summary]:
    summaries = []
    for number in site_queries.notable_tournaments(sql, field.id, NEWEST_TOURNAMENTS, LARGEST_TOURNAMENTS):
        with site.skipping_damage():
            report = TournamentPage(sql, field, number)
            summary, watch = report.summary, _write_tournament_pairings(site, sql, field, highlights, report)
            for lost in games.forfeits_in(sql, number)[:1] if summary.finished else ():
                watch += highlights.forfeit(lost.first_game, Link(summary.title, summary.path))
            site.page(summary.path, "tournament.html", field=field, report=report, watch=varied(watch, 6))
            summaries.append(summary)
    return summaries


def _write_tournament_pairings(
    site: Writer, sql: Connection, field: Field, highlights: Highlights, report: TournamentPage
) -> list[Highlight]:
    """Write the pages of one tournament's pairings, and return the games that they offer to watch."""
    chosen, summary, count = [], report.summary, len(report.pairings)
    for (high, low), path in report.pairings.items():
        one, other = field.versions[report.ids[high]], field.versions[report.ids[low]]
        back = Link(f"{one.name} vs. {other.name}, {summary.title}", path)
        most = 2 if count <= FEW_PAIRINGS else 1
        sides = [(one.id, other.id), (other.id, one.id)]
        if count > MANY_PAIRINGS:
            sides = sides[:1] if report.score(high, low).share >= 0.5 else sides[1:]  # only the winner's
        watch = [game for side in sides for game in highlights.wins(*side, most, back, report.games)]
        seats = (
            site_queries.seated_score(sql, summary.id, one.id, other.id),
            site_queries.seated_score(sql, summary.id, other.id, one.id).swapped(),
        )
        site.page(
            path,
            "tournament-pairing.html",
            field=field,
            pair=(one, other),
            seats=[field.with_form(one.id, other.id, score) for score in seats],
            watch=watch,
            summary=summary,
        )
        chosen += watch
    return chosen


def _write_pairings(site: Writer, field: Field, highlights: Highlights) -> list[Highlight]:
    """Write the pages of a leaderboard's pairings, and return games that include each bot's win and loss."""
    chosen, most = [], 2 if len(field.pairings) <= FEW_PAIRINGS else 1
    for ids, (high, low) in field.pairings.items():
        back = field.pairing_link(*ids)
        upward = highlights.wins(low.version.id, high.version.id, most, back)
        # Lower down a large leaderboard, a pairing shows only one side's wins, to keep the site small.
        if not upward or (low.placing.rank or 0) <= GRID_BOTS:
            chosen += highlights.wins(*ids, most, back)
        chosen += upward
    chosen += _missing_results(field, highlights, chosen)

    by_pair = defaultdict(list)
    for game in chosen:
        by_pair[frozenset((game.winner.id, game.loser.id))].append(game)
    for ids, (high, low) in field.pairings.items():
        site.page(
            paths.pairing(field.id, high.version.bot_id, low.version.bot_id),
            "pairing.html",
            field=field,
            pair=(high.version, low.version),
            seats=[field.score(*ids, seat) for seat in (0, 1)],
            watch=by_pair[frozenset(ids)],
            ranks=(high.placing.rank, low.placing.rank),
            ranking=ranking_beside(high, low, field.score(*ids)),
        )
    return chosen


def _missing_results(field: Field, highlights: Highlights, chosen: list[Highlight]) -> list[Highlight]:
    """Choose a win for each bot that has none among the chosen games, and likewise a loss."""
    winners, losers = {game.winner.id for game in chosen}, {game.loser.id for game in chosen}
    added = []
    for row in field.rated:
        bot = row.version.id
        for has_one, wants_a_win in ((winners, True), (losers, False)):
            for other in () if bot in has_one else field.every_opponent(row):
                winner, loser = (bot, other) if wants_a_win else (other, bot)
                back = field.pairing_link(bot, other) if field.pairing_path(bot, other) else field.link(bot)
                if field.score(winner, loser).wins and (found := highlights.wins(winner, loser, 1, back)):
                    added += found
                    winners.add(winner)
                    losers.add(loser)
                    break
    return added


def _write_bots(
    site: Writer,
    sql: Connection,
    field: Field,
    highlights: Highlights,
    chosen: list[Highlight],
    latest: list[Summary],
) -> list[Highlight]:
    """Write each bot's page, and return the forfeited games that those pages offer to watch."""
    shown: list[Highlight] = []
    last_forfeits = site_queries.last_forfeits(sql, field.id)
    histories = site_queries.rating_histories(sql, field.id, CHART_POINTS)
    seconds = leaderboards.seconds_per_move(sql, field.id)
    place = {row.version.id: at for at, row in enumerate(field.rows)}
    for row in field.rows:
        bot, history = row.version, histories.get(row.version.bot_id, [])
        met = sorted(field.opponents(row, MOST_OPPONENTS), key=lambda other: place[other.version.id])
        opponents = [(other, field.score(bot.id, other.version.id)) for other in met]
        spans = [(point.mu - Z_95 * point.sigma, point.mu + Z_95 * point.sigma) for point in history]
        path = paths.bot(field.id, bot.bot_id)
        forfeits = {
            cause: game
            for cause in row.forfeits
            if (bot.id, cause) in last_forfeits
            for game in highlights.forfeit(last_forfeits[bot.id, cause], Link(bot.name, path))
        }
        shown += forfeits.values()
        site.page(
            path,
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
            wins=varied((game for game in chosen if game.winner.id == bot.id), 4),
            losses=varied([*(game for game in chosen if game.loser.id == bot.id), *forfeits.values()], 4),
            forfeits=forfeits,
        )
    return shown
