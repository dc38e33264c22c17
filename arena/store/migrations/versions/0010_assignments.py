"""Add assignments, hand-ins and appeals. A class that is stored becomes an assignment, with pseudonyms."""

import json
import secrets
from collections import Counter
from datetime import UTC, datetime
from itertools import count
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_COLOURS = (
    "Amber Azure Coral Crimson Golden Indigo Ivory Jade Lilac Ochre Olive Russet Silver Teal Umber Violet"
)
_ANIMALS = "Badger Crane Falcon Gecko Heron Ibex Kestrel Lemur Lynx Marten Newt Otter Puffin Raven Tapir Wren"


def upgrade() -> None:
    _add_columns()
    _add_tables()
    metadata = sa.MetaData()
    metadata.reflect(op.get_bind())
    tables = metadata.tables
    _tell_accounts_from_ids()
    people = _rows(tables["competitors"])
    # Release 0.2.0 gave a `system` to everyone who was in a download.
    if senders := [one for one in people if one.system]:
        owners = {one.id for one in senders} | {one.team_id for one in senders if one.team_id}
        sent = [one for one in _rows(tables["submissions"]) if one.competitor_id in owners]
        for number, game in enumerate(dict.fromkeys(one.game for one in sent), 1):
            _add_assignment(tables, str(number), people, [one for one in sent if one.game == game])
        _give_pseudonyms(tables, people, owners)
        _run("UPDATE competitors SET account = NULL WHERE system = 'moodle'")


def _run(statement: str, **values: object) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _rows(table: sa.Table) -> list[Any]:
    columns = [column for column in table.c if column.name != "archive"]
    return list(op.get_bind().execute(sa.select(*columns).order_by(table.c.id)))


def _insert(table: sa.Table, **row: object) -> Any:
    key: Any = op.get_bind().execute(table.insert().values(row)).inserted_primary_key
    return key[0]


def _add_columns() -> None:
    for name in ("email", "former_name"):
        op.add_column("competitors", sa.Column(name, sa.Text(), nullable=True))
    for name in ("name_guessed", "listed", "is_team"):
        op.add_column("competitors", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    _run("UPDATE competitors SET listed = :yes WHERE ident IS NOT NULL OR system IS NULL", yes=True)
    _run("UPDATE competitors SET is_team = :yes WHERE id IN (SELECT team_id FROM competitors)", yes=True)


def _tell_accounts_from_ids() -> None:
    """Where a roster's IDs were Moodle's or Canvas's own, stop taking them for the institution's."""
    both = _run(
        "SELECT system, ident, account FROM competitors WHERE ident IS NOT NULL AND account IS NOT NULL"
    ).all()
    if both and both[0].system in ("moodle", "canvas") and all(one.ident == one.account for one in both):
        _run(
            "UPDATE competitors SET system = :system, account = ident, ident = NULL WHERE ident IS NOT NULL",
            system=both[0].system,
        )


def _add_tables() -> None:
    def table(name: str, *columns: Any, key: tuple[str, ...] = ("id",), **targets: str) -> None:
        references = [
            sa.ForeignKeyConstraint([column], [target], name=f"fk_{name}_{column}")
            for column, target in targets.items()
        ]
        op.create_table(name, *columns, sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"), *references)

    def required(kind: Any, *names: str) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=False) for name in names]

    def optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=True) for name in names]

    table(
        "assignments",
        *required(sa.Integer(), "id"),
        *required(sa.Text(), "name", "conditions", "system"),
        *optional(sa.LargeBinary(), "sheet"),
        *optional(sa.Text(), "scheme"),
        sa.UniqueConstraint("name", name="uq_assignments_name"),
    )
    table(
        "enrolments",
        *required(sa.Integer(), "assignment_id", "competitor_id"),
        *optional(sa.Integer(), "team_id"),
        *optional(sa.Text(), "account"),
        key=("assignment_id", "competitor_id"),
        assignment_id="assignments.id",
        competitor_id="competitors.id",
        team_id="competitors.id",
    )
    table(
        "hand_ins",
        *required(sa.Integer(), "id", "assignment_id"),
        *required(sa.Text(), "label", "state", "candidates", "doubt", "language", "problem"),
        *optional(sa.Integer(), "owner_id", "sender_id", "submission_id"),
        *optional(sa.Text(), "digest", "handed_in"),
        *optional(sa.Boolean(), "late"),
        *required(sa.DateTime(), "stored_at"),
        assignment_id="assignments.id",
        owner_id="competitors.id",
        sender_id="competitors.id",
        digest="bundles.digest",
        submission_id="submissions.id",
    )
    op.create_index("ix_hand_ins_assignment_id", "hand_ins", ["assignment_id"])
    table(
        "appeals",
        *required(sa.Integer(), "id", "assignment_id", "competitor_id"),
        *required(sa.Text(), "kind", "value", "reason"),
        *optional(sa.Integer(), "hand_in_id", "submission_id"),
        *required(sa.DateTime(), "decided_at"),
        assignment_id="assignments.id",
        competitor_id="competitors.id",
        hand_in_id="hand_ins.id",
        submission_id="submissions.id",
    )
    table(
        "counted_tournaments",
        *required(sa.Integer(), "tournament_id", "assignment_id"),
        *optional(sa.Integer(), "appeal_id"),
        key=("tournament_id",),
        tournament_id="tournaments.id",
        assignment_id="assignments.id",
        appeal_id="appeals.id",
    )


def _add_assignment(tables: Any, name: str, people: list[Any], sent: list[Any]) -> None:
    """Make an assignment of a class's submissions in one game. Each student keeps the bot that they had."""
    digests = {one.id: one.digest for one in _rows(tables["versions"])}
    own = {one.version_id for one in sent}
    entered = _run(
        "SELECT board_id, version_id FROM entrants JOIN tournaments ON id = tournament_id ORDER BY id"
    )
    boards = Counter(board for board, version in dict.fromkeys(map(tuple, entered)) if version in own)
    if not boards:
        return
    board_id = max(reversed(boards), key=boards.__getitem__)  # the one that most of the class played on
    system = Counter(one.system for one in people if one.system).most_common(1)[0][0]
    conditions = _run("SELECT conditions FROM boards WHERE id = :id", id=board_id).scalar()
    assignment = _insert(tables["assignments"], name=name, conditions=conditions, system=system)
    for number in _run("SELECT id FROM tournaments WHERE board_id = :id", id=board_id).scalars().all():
        _insert(tables["counted_tournaments"], assignment_id=assignment, tournament_id=number)
    for one in people:
        if not one.is_team:
            place = {"competitor_id": one.id, "team_id": one.team_id, "account": one.account}
            _insert(tables["enrolments"], assignment_id=assignment, **place)
        if one.deadline:
            _insert(
                tables["appeals"],
                assignment_id=assignment,
                competitor_id=one.team_id or one.id,
                kind="extension",
                value=one.deadline.replace(tzinfo=UTC).isoformat(),
                reason="",
                decided_at=datetime.now(UTC).replace(tzinfo=None),
            )
    checked = [one for one in sent if one.state != "queued"]
    marked = {one.competitor_id: one.id for one in checked} | {
        one.competitor_id: one.id for one in checked if one.version_id
    }
    chosen = _run("SELECT competitor_id, version_id FROM choices ORDER BY id").all()
    marked |= {owner: one.id for owner, version in chosen for one in checked if one.version_id == version}
    names = {one.id: one.name for one in people}
    for one in checked:
        _insert(
            tables["hand_ins"],
            assignment_id=assignment,
            label=names[one.competitor_id],
            state="marked" if marked[one.competitor_id] == one.id else "replaced",
            owner_id=one.competitor_id,
            candidates="[]",
            doubt="",
            digest=digests.get(one.version_id),
            language=one.language,
            problem="" if one.version_id else json.loads(one.report)["summary"],
            late=one.late if system == "canvas" else None,
            stored_at=one.received_at,
            submission_id=one.id,
        )


def _give_pseudonyms(tables: Any, people: list[Any], owners: set[int]) -> None:
    """Rename the bots of each student or team that has no pseudonym. Old plans keep the name they hashed."""
    bots, submissions = {one.id: one for one in _rows(tables["bots"])}, _rows(tables["submissions"])
    bot_of = {one.id: one.bot_id for one in _rows(tables["versions"])}
    taken = {one.name_key for one in (*bots.values(), *people)} | {
        (one.pseudonym or "").lower() for one in people
    }
    names = [f"{colour} {animal}" for colour in _COLOURS.split() for animal in _ANIMALS.split()]
    secrets.SystemRandom().shuffle(names)
    endings = (f" {number}" * (number > 1) for number in count(1))
    free = (name + ending for ending in endings for name in names if (name + ending).lower() not in taken)
    lacking = [one for one in people if one.id in owners and not one.pseudonym]
    for one in secrets.SystemRandom().sample(lacking, len(lacking)):
        pseudonym, games = next(free), Counter[str]()
        own = {
            bot_of[sent.version_id]
            for sent in submissions
            if sent.competitor_id == one.id and sent.version_id
        }
        for bot in sorted((bots[number] for number in own), key=lambda bot: bot.retired):
            games[bot.game] += 1
            name = pseudonym + f" ({games[bot.game]})" * (games[bot.game] > 1)
            values = {"name": name, "key": name.lower(), "old": bot.name_key, "game": bot.game}
            _run(
                "UPDATE bots SET hashed_name = COALESCE(hashed_name, name), name = :name, name_key = :key "
                "WHERE game = :game AND name_key = :old",
                **values,
            )
            _run(
                "UPDATE submissions SET name = :name, name_key = :key "
                "WHERE game = :game AND name_key = :old AND competitor_id = :id",
                id=one.id,
                **values,
            )
        _run("UPDATE competitors SET pseudonym = :name WHERE id = :id", name=pseudonym, id=one.id)
