"""Prints a review of a game, or of a bot, as text and as JSON."""

import textwrap
from itertools import chain, zip_longest

from msgspec.structs import asdict

from arena.analysis.judge import is_mistake, is_suspect
from arena.analysis.review import Review
from arena.analysis.words import cost_in_words, luck_size, mistake_size, points
from arena.cli import output
from arena.cli.observations import say_metrics
from arena.games.actions import phrase
from arena.play.review import Findings
from arena.records.record import Decision
from arena.support.tables import Row
from arena.support.text import counted

_SCREEN_LINES, _WIDTH = 16, 100  # for the mistakes, and for a paragraph
_NEAR_JUDGE = (
    "This bot is too near the judge's own strength for its error rate to mean much: the judge finds little "
    "in its play that holds up. `arena compare` can still measure it."
)


def say_game(review: Review, seat: int | None, everything: bool) -> None:
    saved, names = review.saved, review.saved.labels
    output.say(f"{review.game.title}: {saved.names[0]} (seat 0) against {saved.names[1]} (seat 1)", bold=True)
    output.say(textwrap.fill(review.verdict(), _WIDTH) + "\n")
    headers = ["In points of win chance", names[review.subject]]
    output.say_table(headers, map(list, review.account_rows()), left=headers[:1])
    _say_turning_points(review)
    _say_mistakes(review, _mistakes(review, seat), everything)
    doubts = [one for one in review.decisions if seat in (None, one.seat) and is_suspect(one)]
    if unconfirmed := sum(not is_mistake(one) for one in doubts):
        output.say(
            f"\nThe judge doubts {counted(unconfirmed, 'other move')}, but could not confirm a mistake."
        )
    _say_strength(review.strength)


def _say_turning_points(review: Review) -> None:
    """Print the moments that most changed the chance of winning, in order of play.

    They are the luckiest and unluckiest throws, and large changes that the evaluator cannot explain.
    """
    names, lines = review.saved.labels, {}
    for moment, turn, thrower, luck in review.turning_points():
        told = " ".join(review.game.describe(event, names) for event in review.moments[moment].events[:1])
        size = luck_size(luck) or ("a good throw" if luck > 0 else "a poor throw")
        lines[moment] = f"{turn:>5}  {size.capitalize()} for {names[thrower]} ({100 * luck:+.0f}). {told}"
    for moment, turn, seat, gain in review.shifts():
        lines[moment] = f"{turn:>5}  An unexplained change for {names[seat]} ({100 * gain:+.0f})."
    if lines:
        output.say("\nTurning points", bold=True)
    for moment in sorted(lines):
        output.say(lines[moment].rstrip())


def game_json(review: Review, seat: int | None) -> Row:
    return {
        "seats": review.saved.names,
        "winner": review.saved.record.winner,
        "why": review.verdict(),
        "start": review.chances[0],
        "luck": [review.luck(0), review.luck(1)],
        "errors": [review.errors(0), review.errors(1)],
        "forfeit": review.forfeit(),
        "unexplained": review.unexplained(),
        "turning_points": [
            {"turn": one.turn, "seat": one.seat, "luck": one.luck} for one in review.turning_points()
        ],
        "mistakes": list(map(asdict, _mistakes(review, seat))),
    }


def _say_strength(strength: str) -> None:
    if strength:
        output.say("\n" + textwrap.fill(f"About the judge: {strength}", _WIDTH))


def say_findings(findings: Findings, wanted: str) -> None:
    played = findings.score.games
    games = f"{counted(played, 'game')} {findings.source}"
    output.say(f"{findings.name}: {games}, a score of {findings.score.share:.1%}", bold=True)
    output.say(
        f"Its errors cost an estimated {points(sum(findings.costs.values()) / played)} of win chance a game. "
        f"Error rate: {100 * findings.error_rate:.2f} points a decision.\n"
    )
    if findings.near_judge:
        output.say(textwrap.fill(_NEAR_JUDGE, _WIDTH) + "\n")
    output.say_table(
        ["Kind of decision", "Points a game", "Error rate", "Decisions", "Clear mistakes"],
        (
            [
                kind,
                f"{100 * cost / played:.1f}",
                f"{100 * findings.error_rate_of(kind):.2f}",
                f"{findings.decisions[kind]:,}",
                f"{findings.mistakes[kind]:,}",
            ]
            for kind, cost in sorted(findings.costs.items(), key=lambda item: -item[1])
        ),
        left=["Kind of decision"],
    )
    say_metrics(findings.observations)
    output.say("\nThe worst moves" if findings.worst else "\nNo confirmed mistakes", bold=True)
    for decision, _, game in findings.worst:
        output.say(f"On turn {decision.turn} it {_told(decision)}\n    {_command(game, wanted, decision)}")
    for (name, reason), lost in findings.observations.forfeits.items():
        output.say(
            f"\n{name} forfeited {counted(lost.games, 'game')} ({reason}). {lost.first_detail}".rstrip()
        )
    _say_strength(findings.strength)


def findings_json(findings: Findings, wanted: str) -> Row:
    played = findings.score.games
    return {
        "name": findings.name,
        "games": played,
        "score": findings.score.share,
        "error_rate": findings.error_rate,
        "near_judge": findings.near_judge,
        "kinds": {
            kind: {
                "cost": cost / played,
                "error_rate": findings.error_rate_of(kind),
                "decisions": findings.decisions[kind],
                "mistakes": findings.mistakes[kind],
            }
            for kind, cost in findings.costs.items()
        },
        "worst": [
            {"game": game, **asdict(decision), "command": _command(game, wanted, decision)}
            for decision, _, game in findings.worst
        ],
        "metrics": findings.observations.metrics_json(),
    }


def _mistakes(review: Review, seat: int | None) -> list[Decision]:
    """Return a game's mistakes, or one seat's, with the worst first."""
    return sorted((one for one in review.mistakes() if seat in (None, one.seat)), key=lambda one: -one.cost)


def _say_mistakes(review: Review, mistakes: list[Decision], everything: bool) -> None:
    if not mistakes:
        return output.say("\nNo confirmed mistakes", bold=True)
    room = max(_SCREEN_LINES // len(_shown(review, mistakes[0]).splitlines()), 2)
    if everything or len(mistakes) <= room:
        output.say("\nMistakes", bold=True)
    else:
        output.say(f"\n{room} of the worst of {len(mistakes)} mistakes (--all shows each)", bold=True)
    # The seats take turns, the loser first, so that a short list is not all the winner's.
    by_seat = ([one for one in mistakes if one.seat == seat] for seat in (1 - review.subject, review.subject))
    in_turn = list(filter(None, chain(*zip_longest(*by_seat))))
    shown = sorted(mistakes if everything else in_turn[:room], key=lambda one: one.turn)
    return output.say("\n".join(_shown(review, mistake) for mistake in shown))


def _shown(review: Review, mistake: Decision) -> str:
    """Describe a mistake, with its position and the bot's own note."""
    remarks = review.saved.record.remarks
    notes = [f"It noted: {one.note}" for one in remarks if one.turn == mistake.turn and one.note]
    below = "\n".join([review.game.picture(review.seen_before(mistake)), *notes])
    name = review.saved.labels[mistake.seat]
    return f"{mistake.turn:>5}  {name} {_told(mistake)}\n{textwrap.indent(below, ' ' * 9)}"


def _told(decision: Decision) -> str:
    size = f" ({word})" if (word := mistake_size(decision.cost)) else ""
    played, better = phrase(decision.played), phrase(decision.better)
    return f'played "{played}", but "{better}" was better by {cost_in_words(decision)}{size}.'


def _command(game: str | int, bot: str, decision: Decision) -> str:
    place = ["--seat", str(decision.seat), "--turn", str(decision.turn)]
    return output.command_line("replay", str(game), "--debug", bot, *place)
