"""Tell a revoked token from one that was never given, and a class's hand-in from a contest's upload."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

# Where anyone has a token, a contest may have been held. There nobody regains access, and no entry changes.
_NOBODY_HAS_A_TOKEN = "NOT EXISTS (SELECT 1 FROM competitors WHERE token_hash IS NOT NULL)"


def upgrade() -> None:
    op.add_column(
        "competitors", sa.Column("token_revoked", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.execute(
        "UPDATE competitors SET token_revoked = TRUE WHERE token_hash IS NULL AND NOT is_team "
        f"AND NOT ({_NOBODY_HAS_A_TOKEN} AND id IN (SELECT competitor_id FROM enrolments))"
    )
    op.execute(
        f"UPDATE submissions SET filename = '' WHERE filename IS NULL AND {_NOBODY_HAS_A_TOKEN} "
        "AND competitor_id IN (SELECT owner_id FROM hand_ins) "
        "AND competitor_id NOT IN (SELECT competitor_id FROM choices)"
    )
