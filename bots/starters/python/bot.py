"""A Dice Arena bot. The game's rules page describes its states and actions."""

from arena.sdk import Action, Turn, run


def decide(turn: Turn) -> Action:
    """Returns one of turn.legal. This is the part to change."""
    # turn.state is the position, turn.seat is you, and turn.events is what has just happened.
    # turn.game has the rules, to look ahead with: turn.game.after(state, action).
    # If the game hides something, start from state = turn.game.sample(turn.state, turn.rng).
    if len(turn.legal) > 1:
        print(f"{turn.state['phase']}: {len(turn.legal)} choices")  # goes to the bot's log
    width = turn.params.get("width")  # from bot.toml
    return turn.rng.choice(turn.legal[:width])


if __name__ == "__main__":
    run(decide)
