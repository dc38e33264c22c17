"""Add who sent each submission and from which file, uploads that came too late, and the site's details."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("submissions", sa.Column("member_id", sa.Integer(), nullable=True))
    op.add_column("submissions", sa.Column("filename", sa.Text(), nullable=True))
    op.create_table(
        "late_uploads",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("game", sa.Text(), nullable=False),
        sa.Column("filename", sa.Text(), nullable=False),
        sa.Column("arrived_at", sa.DateTime(), nullable=False),
        sa.Column("deadline", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("person_id", "game", name="pk_late_uploads"),
        sa.ForeignKeyConstraint(["person_id"], ["competitors.id"], name="fk_late_uploads_person_id"),
    )
    op.create_table(
        "site_details",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_site_details"),
    )
