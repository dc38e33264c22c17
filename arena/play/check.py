"""Says whether a bot works and, if not, why: as a compiler would."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from arena.bots import read_bot
from arena.bots.bundle import lfs_pointers
from arena.games import find_game
from arena.games.dice import secret_from_seed
from arena.play.lookup import Bot
from arena.play.session import Deal, Session
from arena.records.record import Conditions, GameRecord, RecordingOptions, SeriesRecord
from arena.runner.build import BuildChoice, BuildError
from arena.runner.pools import Pool
from arena.support.resources import house_bots
from arena.support.text import counted, excerpt, printable

GAMES = 10


class Report(NamedTuple):
    ok: bool
    text: str
    finished_a_game: bool


class _Leg(NamedTuple):
    seat: int  # the bot's
    record: SeriesRecord


def sparring_partner(game: str) -> Bot:
    return Bot("random", read_bot(house_bots(find_game(game))["random"]), house=True)


def check(pool: Pool, conditions: Conditions, bot: Bot, seed: int = 0, fresh: bool = False) -> Report:
    """Builds the bot, and plays it against `random` in both seats."""
    return check_all(pool, conditions, [bot], seed, fresh)[0]


def check_all(
    pool: Pool, conditions: Conditions, bots: Sequence[Bot], seed: int = 0, fresh: bool = False
) -> list[Report]:
    """Side by side, so that the whole pool is busy."""
    sparring = sparring_partner(conditions.game)
    reports: dict[int, Report] = {}
    choices: dict[int, BuildChoice] = {}
    for place, built in enumerate(pool.prepare_all([bot.submission.bundle for bot in bots])):
        if isinstance(built, BuildError):
            reports[place] = _unbuilt(bots[place], built)
        else:
            choices[place] = built
    legs: dict[int, list[_Leg]] = {place: [] for place in choices}
    # Single games first, so that a bot which hangs is not waited for again and again.
    for stage, games in enumerate((1, GAMES // 2 - 1)):
        session = Session(
            pool, conditions, secret_from_seed(2 * seed + stage), fresh, RecordingOptions(transcript=True)
        )
        places = [place for place in choices if place not in reports]
        deals = (Deal(bots[place], sparring, dice=0, games=games) for place in places)
        for sides, place in zip(session.play(deals), places, strict=True):
            legs[place] += [_Leg(seat, played.record) for played, seat in sides]
            if fault := _fault(bots[place], choices[place], legs[place]):
                reports[place] = fault
    return [
        reports.get(place) or _verdict(bot, choices[place], conditions, legs[place])
        for place, bot in enumerate(bots)
    ]


def _unbuilt(bot: Bot, error: BuildError) -> Report:
    text = "\n\n".join([f"{bot.label} fails: it cannot be built.", *_pointers(bot), str(error)])
    return Report(False, text, False)


def _fault(bot: Bot, choice: BuildChoice, legs: list[_Leg]) -> Report | None:
    records = [(leg, number, game) for leg in legs for number, game in enumerate(leg.record.games)]
    for leg, number, game in records:
        if game.forfeiter == leg.seat:
            finished = any(game.forfeiter != leg.seat for leg, _, game in records)
            return Report(False, _failure(bot, choice, leg, number), finished)
    return None


def _verdict(bot: Bot, choice: BuildChoice, conditions: Conditions, legs: list[_Leg]) -> Report:
    games = [game for leg in legs for game in leg.record.games]
    forfeits = [game for game in games if game.forfeiter is not None]
    if 2 * len(forfeits) >= len(games):  # the opponent's, so the bot has hardly been tried
        return Report(False, _unchecked(bot, forfeits[0]), False)
    return Report(True, _success(bot, choice, conditions, legs), True)


def _unchecked(bot: Bot, game: GameRecord) -> str:
    return (
        f"{bot.label} could not be checked: its opponent, random, forfeited ({game.reason}). The limits are "
        f"too tight for this machine, so raise them.\n\n{game.detail}"
    )


def _failure(bot: Bot, choice: BuildChoice, leg: _Leg, number: int) -> str:
    game, seat = leg.record.games[number], leg.seat
    sent, said = _last_exchange(leg.record.transcript, number, seat)
    where = f"on turn {game.decisions} of a game" if game.moves[seat] else "at the start of a game"
    log = "".join(entry.text for entry in game.logs if entry.seat == seat).strip()
    sections = {
        "What went wrong": game.detail,
        "It was run as": f"{choice.shown} ({choice.language}, from {choice.system})",
        "It was sent": sent,
        "It answered": said or ("" if game.reason == "protocol" else "(nothing)"),
        # A crash's detail has the end of the log already.
        "Its log ends": ""
        if game.reason == "crash"
        else printable("\n".join(log.splitlines()[-12:])[-2000:]),
        "Other ways to build or start it": "\n".join(choice.passed_over),
    }
    body = [f"{title}:\n{textwrap.indent(text, '    ')}" for title, text in sections.items() if text]
    return "\n\n".join(
        [f"{bot.label} fails: {game.reason}, {where}, in seat {seat}.", *_pointers(bot), *body]
    )


def _pointers(bot: Bot) -> list[str]:
    if not (paths := lfs_pointers(bot.submission.bundle.files())):
        return []
    return [
        f"Git LFS has left a pointer in place of the content of {excerpt(', '.join(paths))}. "
        "Run `git lfs pull`, and pack the bot from that folder."
    ]


def _start_of(note: str) -> str:
    return "\n    ".join(note.splitlines()[:6])


def _last_exchange(transcript: bytes, game_number: int, seat: int) -> tuple[str, str]:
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


def _success(bot: Bot, choice: BuildChoice, conditions: Conditions, legs: list[_Leg]) -> str:
    limits = conditions.limits
    games = [(game, leg.seat) for leg in legs for game in leg.record.games]
    wins = sum(game.winner == seat for game, seat in games)
    moves = sum(game.moves[seat] for game, seat in games)
    mean_ms = sum(game.time_us[seat] for game, seat in games) / max(moves, 1) / 1000
    slowest_ms = max(game.slowest_us[seat] for game, seat in games) / 1000
    start_ms = max(leg.record.start_us[leg.seat] for leg in legs) / 1000
    memory_mb = max(leg.record.memory_mb[leg.seat] for leg in legs)
    lines = [
        f"{bot.label} works: {counted(len(games), 'game')} against random with no fault, {wins} won.",
        f"    chosen     {choice.system}",
        f"    run as     {choice.shown} ({choice.language})",
        f"    start-up   {start_ms:,.0f} ms of {limits.start_ms:,}",
        f"    a move     {mean_ms:,.2f} ms on average and {slowest_ms:,.1f} at most, of {limits.move_ms:,} "
        f"(and a bank of {limits.bank_ms:,} a game)",
        f"    memory     {memory_mb:,} MB of {limits.memory_mb:,}"
        if memory_mb
        else "    memory     under 1 MB, or not measurable here",
    ]
    if slowest_ms > limits.move_ms:
        lines.append("Its slowest move drew on the bank: on a slower machine it may run out of time.")
    lines += [f"Passed over {_start_of(note)}" for note in choice.passed_over]
    return "\n".join([*lines, *_pointers(bot)])
