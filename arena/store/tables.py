"""The database's current tables. Every change here needs a migration, and a test compares the two."""

import zlib
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Insert,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from arena.errors import ArenaError

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

T = TypeVar("T")


def now() -> datetime:
    """Return the current time as it is stored: in UTC with no zone, which every database treats alike."""
    return datetime.now(UTC).replace(tzinfo=None)


def added(sql: Connection, new: Insert, row: dict[str, Any] | None = None) -> int:
    """Insert one row, and return its id. RETURNING is avoided because it needs SQLite 3.35."""
    key: Any = sql.execute(new, row).inserted_primary_key
    return int(key[0])


def required(name: str, kind: Any) -> Column[Any]:
    """Define a column that may not be null."""
    return Column(name, kind, nullable=False)


def flag(name: str) -> Column[bool]:
    """Define a boolean column that is false by default."""
    return Column(name, Boolean, nullable=False, server_default=false())


bundles = Table(
    "bundles",
    metadata,
    Column("digest", Text, primary_key=True),
    required("archive", LargeBinary),  # The zip lacks its large files, and is empty once it is erased.
)

# A part is the compressed bytes of a large file, which any number of bundles may share.
parts = Table(
    "parts",
    metadata,
    Column("digest", Text, primary_key=True),
    required("content", LargeBinary),
)

bundle_parts = Table(
    "bundle_parts",
    metadata,
    Column("bundle", ForeignKey("bundles.digest"), primary_key=True),
    Column("place", Integer, primary_key=True),  # the part's offset in what is left of the zip
    required("part", ForeignKey("parts.digest")),
)

bots = Table(
    "bots",
    metadata,
    Column("id", Integer, primary_key=True),
    required("game", Text),
    required("name", Text),
    required("name_key", Text),
    required("house", Boolean),
    required("retired", Boolean),
    required("current", Integer),  # a version's number, or 0 if the bot's owner has no entry
    Column("hashed_name", Text),  # the name that older plans hashed, if the bot was renamed
    flag("forgotten"),  # its owner has been erased
    UniqueConstraint("game", "name_key"),
)

versions = Table(
    "versions",
    metadata,
    Column("id", Integer, primary_key=True),
    required("bot_id", ForeignKey("bots.id")),
    required("number", Integer),
    required("digest", ForeignKey("bundles.digest")),
    required("language", Text),
    required("submitted_at", DateTime),
    UniqueConstraint("bot_id", "number"),
)

boards = Table(
    "boards",
    metadata,
    Column("id", Integer, primary_key=True),
    required("game", Text),
    required("fingerprint", Text),  # the hash of the conditions
    required("conditions", Text),  # JSON
    required("played_at", DateTime),
    UniqueConstraint("fingerprint"),
)

tournaments = Table(
    "tournaments",
    metadata,
    Column("id", Integer, primary_key=True),
    required("board_id", ForeignKey("boards.id")),
    Column("title", Text),  # Most tournaments have no title.
    required("plan", Text),  # JSON
    required("secret", LargeBinary),
    required("commitment", Text),
    required("sandbox", Text),
    # Game ids are reserved at the start, so that they do not depend on which series ends first.
    required("first_game", BigInteger),
    required("last_game", BigInteger),
    required("started_at", DateTime),
    Column("finished_at", DateTime),
    Column("rated_through", Integer),  # the id of the last series that its entrants' ratings count
    Column("lane", Text),  # the name of the contest's tournament queue that began it, if any
    flag("redacted"),  # If true, a name was erased from the plan, which no longer matches its commitment.
)

entrants = Table(
    "entrants",
    metadata,
    Column("tournament_id", ForeignKey("tournaments.id"), primary_key=True),
    Column("place", Integer, primary_key=True),  # the entrant's index in the plan
    required("version_id", ForeignKey("versions.id")),
    Column("mu", Double),  # The rating is as it stood when the tournament ended.
    Column("sigma", Double),
    Index(None, "version_id"),
)

# A row is one series: a run of games between two versions in fixed seats. Counts are from seat 0's side. The
# `rated_` ones leave out games that the same versions had played before with the same dice. `played` leaves
# out those that were forfeited unplayed, which come last.
series = Table(
    "series",
    metadata,
    Column("id", Integer, primary_key=True),
    required("tournament_id", ForeignKey("tournaments.id")),
    required("number", Integer),
    required("round", Integer),
    required("pairing", Integer),
    required("board_id", ForeignKey("boards.id")),
    required("version0", ForeignKey("versions.id")),
    required("version1", ForeignKey("versions.id")),
    required("key", LargeBinary),
    required("first_game", BigInteger),
    *(required(name, Integer) for name in ("wins", "draws", "losses", "played")),
    *(required(name, Integer) for name in ("rated_wins", "rated_draws", "rated_losses")),
    *(required(name, BigInteger) for name in ("moves0", "moves1", "time_us0", "time_us1")),
    UniqueConstraint("tournament_id", "number"),
    Index(None, "version0", "version1", "key"),
    Index(None, "version1"),
    Index(None, "first_game"),
)

# Games are kept apart from `series`, so that counting results never has to read past them.
records = Table(
    "records",
    metadata,
    Column("series_id", ForeignKey("series.id"), primary_key=True),
    required("games", LargeBinary),  # zlib of JSON
    Column("logs", LargeBinary),  # zlib of JSON
    Column("remarks", LargeBinary),  # zlib of JSON
)

# Each game's luck, for series that have been analysed. Nothing here is hashed or verified.
lucks = Table(
    "fortunes",
    metadata,
    Column("series_id", ForeignKey("series.id"), primary_key=True),
    required("evaluator", Integer),  # the evaluator's version
    required("games", LargeBinary),  # zlib of JSON
)

# Each analysed series has two rows of `stats.luck.Sums`, from seat 0's side: one for its even-numbered rated
# games, and one for its odd-numbered ones.
luck_sums = Table(
    "luck_sums",
    metadata,
    Column("series_id", ForeignKey("series.id"), primary_key=True),
    Column("odd", Boolean, primary_key=True),
    required("games", Integer),
    *(required(name, Double) for name in ("lead", "luck", "lead_squared", "luck_squared", "product")),
)

forfeits = Table(
    "forfeits",
    metadata,
    Column("game_id", BigInteger, primary_key=True, autoincrement=False),
    required("series_id", ForeignKey("series.id")),
    required("version_id", ForeignKey("versions.id")),
    required("reason", Text),
    Index(None, "version_id"),
)

competitors = Table(
    "competitors",
    metadata,
    Column("id", Integer, primary_key=True),
    required("name", Text),
    required("name_key", Text),  # A number is added if someone else has the same name.
    Column("token_hash", Text),  # null if they have had no token, or it was revoked
    Column("ident", Text),  # the person's ID in a roster
    Column("system", Text),  # the course system whose download listed the person
    Column("account", Text),  # the person's ID in that system
    Column("team_id", Integer),  # A team is another competitor, whose entry its members share.
    Column("deadline", DateTime),  # set if they have an extension in a contest
    Column("pseudonym", Text),
    flag("disqualified"),
    Column("email", Text),
    Column("former_name", Text),  # If the person was renamed, rosters and downloads may still have this name.
    flag("name_guessed"),  # The name's spelling rests on a guessed encoding.
    flag("listed"),  # The name came from a roster.
    flag("is_team"),
    flag("token_revoked"),  # A roster does not give the person a new token.
    UniqueConstraint("name_key"),
    UniqueConstraint("token_hash"),
)

# Submissions are the queue of competitors' bots to check, and the record of who owns which bot.
submissions = Table(
    "submissions",
    metadata,
    Column("id", Integer, primary_key=True),
    required("competitor_id", ForeignKey("competitors.id")),
    required("game", Text),
    required("name", Text),  # the bot's name
    required("name_key", Text),
    required("language", Text),
    required("digest", Text),
    required("received_at", DateTime),
    required("state", Text),  # queued, passed or failed
    required("report", Text),  # the JSON of a CheckReport, or empty while it is queued
    Column("version_id", ForeignKey("versions.id")),  # set once the submission has passed
    required("new_version", Boolean),
    Column("archive", LargeBinary),  # The zip is kept here only while it is queued.
    flag("late"),  # written only by release 0.2.0; migration 0010 copies it to `hand_ins`
    Column("member_id", Integer),  # set if a member sent the submission for their team
    Column("filename", Text),  # an upload's, or empty for a class's hand-in
    Column("left_out", LargeBinary),  # see `files.pack_left_out`; kept only while it is queued
    Index(None, "competitor_id"),
    Index(None, "state"),
)

# Each person's last upload in each game that was refused because the deadline had passed.
late_uploads = Table(
    "late_uploads",
    metadata,
    Column("person_id", ForeignKey("competitors.id"), primary_key=True),
    Column("game", Text, primary_key=True),
    required("filename", Text),
    required("arrived_at", DateTime),
    required("deadline", DateTime),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("key_hash", Text, primary_key=True),
    required("token_hash", Text),  # A sign-in ends when the token that began it does.
    required("ends_at", DateTime),
)

# A row records each time that a competitor went back to one of their earlier versions.
choices = Table(
    "choices",
    metadata,
    Column("id", Integer, primary_key=True),
    required("competitor_id", ForeignKey("competitors.id")),
    required("version_id", ForeignKey("versions.id")),
    required("chosen_at", DateTime),
    Index(None, "competitor_id"),
)

challenges = Table(
    "challenges",
    metadata,
    Column("id", Integer, primary_key=True),
    required("competitor_id", ForeignKey("competitors.id")),
    required("game", Text),
    required("version_id", ForeignKey("versions.id")),
    Column("rival_id", ForeignKey("versions.id")),
    Column("house_bot", Text),  # set if the rival is a house bot
    required("asked_at", DateTime),
    required("state", Text),  # queued, played or failed
    *(required(name, Integer) for name in ("wins", "draws", "losses")),
    Column("games", LargeBinary),  # zlib of JSON
    Index(None, "competitor_id"),
    Index(None, "state"),
)

# What the organiser says on the site, as a row for each field of `store.site_details.SiteDetails`.
site_details = Table(
    "site_details",
    metadata,
    Column("name", Text, primary_key=True),
    required("value", Text),
)

assignments = Table(
    "assignments",
    metadata,
    Column("id", Integer, primary_key=True),
    required("name", Text),
    required("conditions", Text),  # JSON
    required("system", Text),  # the course system that the newest download came from
    Column("sheet", LargeBinary),  # that system's own sheet, to be filled in with marks
    Column("scheme", Text),  # the TOML of the scheme last used, for the term's table
    UniqueConstraint("name"),
)

# A row puts one student in one assignment's class.
enrolments = Table(
    "enrolments",
    metadata,
    Column("assignment_id", ForeignKey("assignments.id"), primary_key=True),
    Column("competitor_id", ForeignKey("competitors.id"), primary_key=True),
    Column("team_id", ForeignKey("competitors.id")),  # their team in this assignment
    Column("account", Text),  # the course system's ID for them in this assignment
)

hand_ins = Table(
    "hand_ins",
    metadata,
    Column("id", Integer, primary_key=True),
    required("assignment_id", ForeignKey("assignments.id")),
    required("label", Text),  # the sender's name and ID, as the download gave them
    required("state", Text),  # marked, waiting or replaced
    Column("owner_id", ForeignKey("competitors.id")),  # the student or team, if that is known
    Column("sender_id", ForeignKey("competitors.id")),  # the student whom `label` names
    required("candidates", Text),  # a JSON list of the competitors whose hand-in it may be
    required("doubt", Text),  # why it waits for the teacher
    Column("digest", ForeignKey("bundles.digest")),  # null if the files could not be read
    required("language", Text),
    required("problem", Text),  # why the files could not be read
    Column("handed_in", Text),  # in ISO 8601, with a time zone only if the course system gave one
    Column("late", Boolean),  # null if the course system does not say
    required("stored_at", DateTime),
    Column("submission_id", ForeignKey("submissions.id")),  # set once it has been checked
    Column("left_out", LargeBinary),  # see `files.pack_left_out`
    Index(None, "assignment_id"),
)

# A row records one decision of the teacher's about one student or team. None is ever changed.
appeals = Table(
    "appeals",
    metadata,
    Column("id", Integer, primary_key=True),
    required("assignment_id", ForeignKey("assignments.id")),
    required("competitor_id", ForeignKey("competitors.id")),
    required("kind", Text),  # play, mark, time, extension or withdrawal
    required("value", Text),  # the conditions' JSON, the mark, or a time in ISO 8601
    Column("hand_in_id", ForeignKey("hand_ins.id")),
    Column("submission_id", ForeignKey("submissions.id")),
    required("reason", Text),
    required("decided_at", DateTime),
)

# A row says that a tournament's games count for an assignment's class, or for one appeal alone.
counted_tournaments = Table(
    "counted_tournaments",
    metadata,
    Column("tournament_id", ForeignKey("tournaments.id"), primary_key=True),
    required("assignment_id", ForeignKey("assignments.id")),
    Column("appeal_id", ForeignKey("appeals.id")),
)


def pack(value: object) -> bytes:
    """Encode a value for a binary column, as JSON compressed with zlib."""
    return zlib.compress(msgspec.json.encode(value))


def unpack(subject: str, data: bytes | None, kind: type[T]) -> T:
    """Decode a binary column that `pack` wrote. If it is damaged, the error names `subject`, as "game 7"."""
    try:
        return msgspec.json.decode(zlib.decompress(data or b""), type=kind)
    except (zlib.error, msgspec.MsgspecError):
        raise ArenaError(f"The record of {subject} is damaged or missing. Restore a backup.") from None
