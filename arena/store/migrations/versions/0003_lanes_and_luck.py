"""Add each tournament's contest queue (`lane`), bots' remarks, and each game's luck."""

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
    op.add_column("records", sa.Column("remarks", sa.LargeBinary(), nullable=True))
    op.create_table(
        "fortunes",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("evaluator", sa.Integer(), nullable=False),
        sa.Column("games", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"]),
        sa.PrimaryKeyConstraint("series_id"),
    )
    op.create_table(
        "luck_sums",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("odd", sa.Boolean(), nullable=False),
        sa.Column("games", sa.Integer(), nullable=False),
        sa.Column("lead", sa.Double(), nullable=False),
        sa.Column("luck", sa.Double(), nullable=False),
        sa.Column("lead_squared", sa.Double(), nullable=False),
        sa.Column("luck_squared", sa.Double(), nullable=False),
        sa.Column("product", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"]),
        sa.PrimaryKeyConstraint("series_id", "odd"),
    )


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
