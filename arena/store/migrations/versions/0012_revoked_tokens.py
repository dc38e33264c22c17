"""Tell competitors whose token was revoked from those who never had one, such as a class's students."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column(
        "competitors", sa.Column("token_revoked", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    # Only a class in which nobody has a token is taken to have had none. Elsewhere nobody regains access.
    op.execute(
        "UPDATE competitors SET token_revoked = TRUE WHERE token_hash IS NULL AND NOT is_team AND ("
        "EXISTS (SELECT 1 FROM competitors WHERE token_hash IS NOT NULL) "
        "OR id NOT IN (SELECT competitor_id FROM enrolments))"
    )
