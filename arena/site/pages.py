"""Writes every page."""

from arena import leaderboard
from arena.home import Home
from arena.resources import TEMPLATES
from arena.site import paths
from arena.site.draft import replacing
from arena.site.render import compiled_in, environment
from arena.store import boards


def write_site(home: Home) -> None:
    with replacing(home.site, home.cache / "site.lock") as draft, compiled_in(home.cache / "templates"):
        with home.db.reading() as sql:
            loaded = {b.id: leaderboard.load(sql, b.conditions.game, b.id) for b in boards.every_board(sql)}
        draft.write("assets/theme.css", (TEMPLATES / "assets/theme.css").read_bytes())
        draft.write(paths.INDEX, environment().get_template("index.html").render(boards=loaded, paths=paths))
        for board_id, board in loaded.items():
            draft.write(paths.board(board_id), environment().get_template("board.html").render(board=board))
