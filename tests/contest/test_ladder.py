from contextlib import closing

from arena.contest.ladder import LadderQueue
from arena.contest.settings import read_contest
from arena.store.workspace import Workspace
from tests.generated import Generator


def test_a_lane_plays_its_own_tournaments_and_not_their_lookalikes(arena):
    contest = read_contest(arena.write("c.toml", 'games = "battle"\ndeadline = 2020-01-01T00:00:00Z'))
    with closing(Workspace(arena.folder / "results")) as workspace:
        generator, lane = Generator(workspace), LadderQueue("Ladder", workspace, contest, new_pool=None)
        field, shape = generator.bots(2), {"format": "ladder", "games": 20, "series_games": 10}
        generator.tournament(field, most_series=0, **shape)
        own = generator.tournament(field, most_series=0, lane=lane.lane, **shape)
        assert [one.id for one in lane.pending()] == [own.id]
