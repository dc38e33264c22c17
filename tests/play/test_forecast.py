import pytest

from arena.games import find_game
from arena.play.forecast import Forecast
from arena.records.plan import Entrant, TournamentPlan
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord
from arena.schedule.walk import TournamentSchedule


@pytest.mark.parametrize("thinking", [(0.001, 0.001, 1), (1, 0.001, 0.001), (0.001, 0.001, 0.001, 0.001, 2)])
@pytest.mark.parametrize("workers", [1, 2])
def test_the_time_left_is_right_or_not_given_however_the_bots_differ_in_speed(thinking, workers):
    conditions = Conditions.of(find_game("battle")(), Limits(), sandboxed=True)
    entrants = [Entrant(f"bot{number}", 1, "") for number in range(len(thinking))]
    schedule = TournamentSchedule(
        TournamentPlan(conditions=conditions, entrants=entrants, format="round-robin", games=2000), b""
    )
    now, busy, said = 0.0, [], []
    forecast, waiting = Forecast(schedule.format.most_games, lambda: now), list(next(schedule.rounds()))
    forecast.expect(schedule.pairings)
    while waiting or busy:
        while waiting and len(busy) < workers:
            forecast.start(scheduled := waiting.pop(0))
            game = GameRecord(0, time_us=tuple(int(thinking[bot] * 1e6) for bot in scheduled.seats))
            busy.append(
                (now + 100 * (sum(game.time_us) / 1e6 + 0.002), scheduled.series.number, scheduled, game)
            )
        now, _, scheduled, game = busy.pop(busy.index(min(busy)))
        forecast.end(scheduled, [game] * 100)
        said.append((now, forecast.seconds_left()))
    ends = [then + left for then, left in said if left is not None]
    assert said[0][1] is None and len(ends) > len(said) / 2
    assert ends == pytest.approx([now] * len(ends), rel=0.06)
