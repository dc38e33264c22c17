"""A Dinos bot that searches one move deeper than the quick judge, for reviews.py to review."""

from lucky_games import house

from arena.analysis.judge import for_mover

PICKS, MOVES = 3, 4  # the judge's favourites, which are searched more deeply
LATE = 120  # From this move on it plays as `master`, which presses a lead before the round is drawn.


def deeper_bot():
    master = house("dinos", "master")

    def decide(turn):
        game, state = turn.game, turn.state
        if state["phase"] == "place" or state["turns"] >= LATE or len(turn.legal) == 1:
            return master(turn)
        judge = game.evaluator().for_rollouts()
        if state["phase"] == "move":
            actions = favourites(judge, [state], MOVES)[0]
            chances = after_best_reply(judge, [game.apply(state, action)[0] for action in actions])
        else:
            actions = favourites(judge, [state], PICKS)[0]
            chances = [before_roll(judge, game.apply(state, action)[0]) for action in actions]
        chances = for_mover(state, chances)
        return actions[chances.index(max(chances))]

    return decide


def favourites(judge, states, most):
    """Return the actions that the judge likes best in each state."""
    ranked = []
    for state, chances in zip(states, judge.action_values(states), strict=True):
        actions = zip(judge.game.legal(state), for_mover(state, chances), strict=True)
        ranked.append([action for action, _ in sorted(actions, key=lambda pair: -pair[1])[:most]])
    return ranked


def before_roll(judge, state):
    """Return seat 0's chance before a movement roll, with the judge's move for each roll searched deeper."""
    odds, rolled = zip(*judge.game.outcomes(state), strict=True)
    moves = zip(rolled, favourites(judge, rolled, 1), strict=True)
    chances = after_best_reply(judge, [judge.game.apply(one, best)[0] for one, (best,) in moves])
    return sum(share * chance for share, chance in zip(odds, chances, strict=True))


def after_best_reply(judge, states):
    """Return seat 0's chance in each state just after a move, once the other seat has made its best pick."""
    sequels = [judge.sequels(state) for state in states]
    ends = {end["board"]: end for each in sequels for _, end in each if end["phase"] == "pick"}
    best = {
        board: (min if end["to_move"] else max)(chances)
        for (board, end), chances in zip(ends.items(), judge.action_values(list(ends.values())), strict=True)
    }
    return [
        sum(
            odds * (best[end["board"]] if end["phase"] == "pick" else judge.values([end])[0])
            for odds, end in each
        )
        for each in sequels
    ]
