"""Add competitors' IDs, teams, extensions and pseudonyms, late submissions, and renamed bots' old names."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("ident", "system", "account", "pseudonym"):
        op.add_column("competitors", sa.Column(name, sa.Text(), nullable=True))
    op.add_column("competitors", sa.Column("team_id", sa.Integer(), nullable=True))
    op.add_column("competitors", sa.Column("deadline", sa.DateTime(), nullable=True))
    op.add_column("bots", sa.Column("hashed_name", sa.Text(), nullable=True))
    for table, name in (
        ("competitors", "disqualified"),
        ("submissions", "late"),
        ("tournaments", "redacted"),
    ):
        op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
