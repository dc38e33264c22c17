"""Which of a contest's lanes began a tournament."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# Before this, a contest knew its own tournaments by their format, games and series' length.
_LANES = {("ladder", 20, 5): "debuts", ("ladder", 20, 10): "ladder"}


def upgrade() -> None:
    op.add_column("tournaments", sa.Column("lane", sa.Text(), nullable=True))
    _name_lanes(op.get_bind())


def _name_lanes(sql: sa.Connection) -> None:
    if not sql.scalar(sa.text("SELECT count(*) FROM competitors")):
        return
    for number, text in sql.execute(
        sa.text("SELECT id, plan FROM tournaments WHERE finished_at IS NULL")
    ).all():
        plan = json.loads(text)
        lane = _LANES.get((plan["format"], plan["games"], plan["series_games"]))
        if lane and plan["conditions"]["sandboxed"] and not plan["seeded"]:
            sql.execute(
                sa.text("UPDATE tournaments SET lane = :lane WHERE id = :id"), {"lane": lane, "id": number}
            )
