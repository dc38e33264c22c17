"""Checks whether a bot works. `check`, `submit`, an upload and a class download all use this one test.

A bot works if it builds, and then plays ten games against `random` without forfeiting any.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from arena.bots import read_bot
from arena.bots.house import house_bots
from arena.bots.missing_tools import missing_tool
from arena.games import find_game
from arena.games.dice import secret_from_seed
from arena.play import positions
from arena.play.file_clues import with_clues
from arena.play.lookup import Bot
from arena.play.portability import warnings_for
from arena.play.session import Deal, Session
from arena.records.check_report import CheckReport, Diagnosis
from arena.records.played import Side
from arena.records.record import Conditions, GameRecord, RecordingOptions
from arena.runner.build import BuildChoice, BuildError
from arena.runner.pools import Pool
from arena.runner.referee.error_lines import build_error_line
from arena.support.text import counted, excerpt, printable

GAMES = 10


def _opponent(game: str) -> Bot:
    return Bot("random", read_bot(house_bots(find_game(game))["random"]), house=True)


def check(pool: Pool, conditions: Conditions, bot: Bot, seed: int = 0, fresh: bool = False) -> CheckReport:
    """Build a bot, and play it against `random` in both seats."""
    return check_all(pool, conditions, [bot], seed, fresh)[0]


def check_all(
    pool: Pool, conditions: Conditions, bots: Sequence[Bot], seed: int = 0, fresh: bool = False
) -> list[CheckReport]:
    """Check several bots side by side, so that the whole pool is busy. Return a report for each, in order."""
    opponent = _opponent(conditions.game)
    reports: dict[int, CheckReport] = {}
    choices: dict[int, BuildChoice] = {}
    for place, built in enumerate(pool.prepare_all([bot.submission.bundle for bot in bots])):
        if isinstance(built, BuildError):
            reports[place] = _unbuilt(bots[place], built)
        else:
            choices[place] = built
    played: dict[int, list[Side]] = {place: [] for place in choices}
    # One game in each seat comes first, so that a bot which hangs is not waited for ten times.
    for stage, games in enumerate((1, GAMES // 2 - 1)):
        session = Session(
            pool, conditions, secret_from_seed(2 * seed + stage), fresh, RecordingOptions(transcript=True)
        )
        places = [place for place in choices if place not in reports]
        deals = (Deal(bots[place], opponent, dice=0, games=games) for place in places)
        for sides, place in zip(session.play(deals), places, strict=True):
            played[place] += sides
            if fault := _first_fault(bots[place], choices[place], played[place]):
                reports[place] = fault
    return [
        reports.get(place) or _verdict(bot, choices[place], conditions, played[place])
        for place, bot in enumerate(bots)
    ]


def ask_positions(
    pool: Pool, conditions: Conditions, bot: Bot, cases: list[positions.PositionCase], seed: int = 0
) -> list[positions.PositionResult]:
    """Ask a bot what it plays in each of these positions, with `random` in the other seat."""
    session = Session(pool, conditions, secret_from_seed(seed))
    return list(positions.ask(session, bot, _opponent(conditions.game), cases))


def _unbuilt(bot: Bot, error: BuildError) -> CheckReport:
    lacks_a_tool = Diagnosis(str(error).partition("\n")[0], hint=error.hint)
    report = CheckReport(
        ok=False,
        summary=f"{bot.label} fails: it cannot be built.",
        fault=lacks_a_tool if error.hint == "missing_tool" else None,
        error_line=build_error_line(str(error)),
        evidence=(("What the build said", str(error)),),
    )
    return with_clues(report, bot.submission, str(error))


def _forfeits(sides: list[Side]) -> Iterator[tuple[Side, int, GameRecord]]:
    """Yield each game that either bot forfeited, with its series and its place in that series."""
    for side in sides:
        for place, game in enumerate(side.played.record.games):
            if game.forfeiter is not None:
                yield side, place, game


def _first_fault(bot: Bot, choice: BuildChoice, sides: list[Side]) -> CheckReport | None:
    """Return the report of the first game that the bot forfeited, if there is one."""
    for side, place, game in _forfeits(sides):
        if game.forfeiter == side.seat:
            return _failure(bot, choice, side, place)
    return None


def _verdict(bot: Bot, choice: BuildChoice, conditions: Conditions, sides: list[Side]) -> CheckReport:
    """Return the report of a bot that forfeited nothing.

    The check still fails if the opponent, `random`, forfeited half the games or more.
    """
    forfeits = list(_forfeits(sides))
    if 2 * len(forfeits) < sum(len(side.played.record.games) for side in sides):
        return _success(bot, choice, conditions, sides)
    game = forfeits[0][2]
    return CheckReport(
        ok=False,
        summary=f"{bot.label} could not be checked: its opponent, random, forfeited ({game.reason}).",
        fault=Diagnosis("The limits are too tight for this machine.", hint="tight_limits"),
        evidence=(("Why random forfeited", game.detail),),
    )


def _failure(bot: Bot, choice: BuildChoice, side: Side, place: int) -> CheckReport:
    record, seat = side.played.record, side.seat
    game, fault = record.games[place], record.diagnoses[place]
    sent, said = _last_exchange(record.transcript, place, seat)
    where = f"on turn {game.decisions} of a game" if game.moves[seat] else "at the start of a game"
    log = "".join(entry.text for entry in game.logs if entry.seat == seat).strip()
    log_end = printable("\n".join(log.splitlines()[-12:])[-2000:])
    output = f"{fault.stderr}\n{log}"
    if lacking := choice.missing_tool or missing_tool(output, bot.submission.bundle.listing()):
        fault = msgspec.structs.replace(fault, cause=f"{lacking} {fault.cause}", hint="missing_tool")
    evidence = {
        "It was sent": sent,
        "It answered": said or ("" if game.reason == "protocol" else "(nothing)"),
        "Its log ends": "" if game.reason == "crash" else log_end,  # a crash's diagnosis has it already
        "It was run as": f"{choice.shown} ({choice.language}, from {choice.system})",
        "Other ways to build or start it": "\n".join(choice.passed_over),
    }
    report = CheckReport(
        ok=False,
        summary=f"{bot.label} fails: {game.reason}, {where}, in seat {seat}.",
        fault=fault,
        error_line=fault.error_line,
        evidence=tuple((title, text) for title, text in evidence.items() if text),
    )
    if game.reason != "crash":
        return with_clues(report, bot.submission)
    return with_clues(report, bot.submission, fault.error_line or fault.stderr, choice.command)


def _success(bot: Bot, choice: BuildChoice, conditions: Conditions, sides: list[Side]) -> CheckReport:
    limits = conditions.limits
    records = [(played.record, seat) for played, seat in sides]
    games = [(game, seat) for record, seat in records for game in record.games]
    wins = sum(game.winner == seat for game, seat in games)
    moves = sum(game.moves[seat] for game, seat in games)
    mean_ms = sum(game.time_us[seat] for game, seat in games) / max(moves, 1) / 1000
    slowest_ms = max(game.slowest_us[seat] for game, seat in games) / 1000
    start_ms = max(record.start_us[seat] for record, seat in records) / 1000
    memory_mb = max(record.memory_mb[seat] for record, seat in records)
    measurements = {
        "chosen": choice.system,
        "run as": f"{choice.shown} ({choice.language})",
        "start-up": f"{start_ms:,.0f} ms of {limits.start_ms:,}",
        "a move": f"{mean_ms:,.2f} ms on average and {slowest_ms:,.1f} at most, of {limits.move_ms:,} "
        f"(and a bank of {limits.bank_ms:,} a game)",
        "memory": f"{memory_mb:,} MB of {limits.memory_mb:,}"
        if memory_mb
        else "under 1 MB, or not measurable here",
    }
    notes = []
    if slowest_ms > limits.move_ms:
        notes.append("Its slowest move drew on the bank: on a slower machine it may run out of time.")
    notes += ["Passed over " + "\n    ".join(note.splitlines()[:6]) for note in choice.passed_over]
    if not conditions.sandboxed:
        notes += warnings_for(bot.submission.bundle.files())
    report = CheckReport(
        ok=True,
        summary=f"{bot.label} works: {counted(len(games), 'game')} against random with no fault, {wins} won.",
        measurements=tuple(measurements.items()),
        notes=tuple(notes),
    )
    return with_clues(report, bot.submission)


def _last_exchange(transcript: bytes, game_number: int, seat: int) -> tuple[str, str]:
    """Return the last message that a seat was sent in one game of a transcript, and its answer."""
    sent, said, game = "", "", -1
    for line in transcript.splitlines():
        entry = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
        speaker = int(bytes(entry["seat"]))
        message: dict[str, Any] = msgspec.json.decode(entry["to_bot"]) if "to_bot" in entry else {}
        game += speaker == 0 and message.get("type") == "start"
        if game == game_number and speaker == seat and message.get("type") != "end":
            text = excerpt(bytes(entry["to_bot" if message else "from_bot"]).decode(), 1500)
            sent, said = (text, "") if message else (sent, text)
    return sent, said
