"""The ranking and a pairing's own games answer different questions. This says so where they differ."""

from arena.reports.leaderboard import RatedBot
from arena.stats.score import Score


def too_close(high: RatedBot, low: RatedBot) -> bool:
    """Say whether the leaderboard cannot tell which of two bots is the better."""
    above, below = high.placing.rank or 0, low.placing.rank or 0
    if below == above + 1:
        return high.placing.close_to_next
    return below <= (high.placing.worst_rank or 0) and above >= (low.placing.best_rank or 0)


def ranking_beside(high: RatedBot, low: RatedBot, score: Score) -> str:
    """Say how the leaderboard's order of two bots compares with `score`, the higher bot's against the lower."""
    first, second = high.version.name, low.version.name
    lean, close = score.lean, too_close(high, low)
    if close and lean == "even":
        return "The leaderboard cannot yet tell them apart either."
    if close:
        return (
            "Yet the leaderboard cannot tell them apart, as it asks which does better against the whole "
            "field. One bot can have another's measure and be no stronger against the rest."
        )
    if lean == "ahead":
        return f"The leaderboard agrees, and puts {first} clearly above {second}."
    if lean == "even":
        return (
            f"Yet the leaderboard puts {first} clearly above {second}, as it also counts their games against "
            "every other bot."
        )
    return (
        f"Yet the leaderboard puts {first} clearly above {second}, as it does better against the other bots."
    )
