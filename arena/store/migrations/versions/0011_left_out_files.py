"""Keep the list of the files that were left out of an upload or a hand-in, for its check's report."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    for table in ("submissions", "hand_ins"):
        op.add_column(table, sa.Column("left_out", sa.LargeBinary(), nullable=True))
