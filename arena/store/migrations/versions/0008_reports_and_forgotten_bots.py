"""Store a submission's report as JSON, and mark the bots of forgotten people with a flag."""

import json
import re

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    _wrap_reports()
    _flag_forgotten_bots()


def _wrap_reports() -> None:
    """Make each report's plain text the summary of a report in JSON."""
    sql = op.get_bind()
    checked = sql.execute(sa.text("SELECT id, state, report FROM submissions WHERE state != 'queued'"))
    for number, state, text in checked.all():
        report = json.dumps({"ok": state == "passed", "summary": text})
        sql.execute(
            sa.text("UPDATE submissions SET report = :report WHERE id = :id"),
            {"report": report, "id": number},
        )


def _flag_forgotten_bots() -> None:
    """Earlier releases left such a bot retired, with no owner, under a name like "Forgotten (2)"."""
    op.add_column("bots", sa.Column("forgotten", sa.Boolean(), nullable=False, server_default=sa.false()))
    sql = op.get_bind()
    owned = "SELECT bot_id FROM versions JOIN submissions ON submissions.version_id = versions.id"
    unowned = sql.execute(sa.text(f"SELECT id, name FROM bots WHERE retired AND id NOT IN ({owned})"))
    for number, name in unowned.all():
        if re.fullmatch(r"Forgotten( \(\d+\))?", name):
            sql.execute(
                sa.text("UPDATE bots SET forgotten = :yes WHERE id = :id"), {"yes": True, "id": number}
            )
