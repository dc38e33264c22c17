"""The tables as they are now. Every change here needs a migration; a test compares the two."""

from datetime import UTC, datetime
from typing import Any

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

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def now() -> datetime:
    """Times are stored in UTC with no zone, which every database treats alike."""
    return datetime.now(UTC).replace(tzinfo=None)


def added(sql: Connection, new: Insert, row: dict[str, Any] | None = None) -> int:
    """Inserts one row, and gives its id. RETURNING would need SQLite 3.35."""
    key: Any = sql.execute(new, row).inserted_primary_key
    return int(key[0])


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


bundles = Table(
    "bundles",
    metadata,
    Column("digest", Text, primary_key=True),
    required("archive", LargeBinary),  # without its parts; empty once it is erased
)

# The packed bytes of a large file, which any number of bundles may have.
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
    Column("place", Integer, primary_key=True),  # in what is left of the archive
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
    required("current", Integer),  # a version's number; 0 if its owner has no entry
    Column("hashed_name", Text),  # the one that older plans have, if it has been renamed since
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
    required("fingerprint", Text),  # of the conditions
    required("conditions", Text),  # JSON
    required("played_at", DateTime),
    UniqueConstraint("fingerprint"),
)

tournaments = Table(
    "tournaments",
    metadata,
    Column("id", Integer, primary_key=True),
    required("board_id", ForeignKey("boards.id")),
    Column("title", Text),  # none for most
    required("plan", Text),  # JSON
    required("secret", LargeBinary),
    required("commitment", Text),
    required("sandbox", Text),
    # Game ids are set aside at the start, so they do not depend on which series ends first.
    required("first_game", BigInteger),
    required("last_game", BigInteger),
    required("started_at", DateTime),
    Column("finished_at", DateTime),
    Column("rated_through", Integer),  # the last series that its entrants' ratings count
    Column("lane", Text),  # of a contest, if one began it
    flag("redacted"),  # a name was struck from its plan, which no longer matches its commitment
)

entrants = Table(
    "entrants",
    metadata,
    Column("tournament_id", ForeignKey("tournaments.id"), primary_key=True),
    Column("place", Integer, primary_key=True),  # in the plan
    required("version_id", ForeignKey("versions.id")),
    Column("mu", Double),  # when the tournament ended
    Column("sigma", Double),
    Index(None, "version_id"),
)

# Counts are from seat 0's side. The `rated_` ones leave out games that the same versions had
# already had with the same dice. `played` leaves out those that were forfeited unplayed, which come last.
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

# Apart from `series`, so that counting never has to read past the games themselves.
records = Table(
    "records",
    metadata,
    Column("series_id", ForeignKey("series.id"), primary_key=True),
    required("games", LargeBinary),  # zlib of JSON
    Column("logs", LargeBinary),  # likewise
    Column("remarks", LargeBinary),  # likewise
)

# Only for the series that have been analysed. Nothing here is hashed or verified.
lucks = Table(
    "fortunes",
    metadata,
    Column("series_id", ForeignKey("series.id"), primary_key=True),
    required("evaluator", Integer),  # its version
    required("games", LargeBinary),  # zlib of JSON
)

# The rated games at a series' even places, and at its odd ones, as `stats.luck.Sums` from seat 0's side.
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
    required("name_key", Text),  # with a number, for a namesake
    Column("token_hash", Text),  # none once it is revoked
    Column("ident", Text),  # from a roster
    Column("system", Text),  # the course system whose download they were in
    Column("account", Text),  # their ID there
    Column("team_id", Integer),  # another competitor, whose entry they share
    Column("deadline", DateTime),  # an extension
    Column("pseudonym", Text),
    flag("disqualified"),
    UniqueConstraint("name_key"),
    UniqueConstraint("token_hash"),
)

# A contest's queue, and its record of who owns which bot.
submissions = Table(
    "submissions",
    metadata,
    Column("id", Integer, primary_key=True),
    required("competitor_id", ForeignKey("competitors.id")),
    required("game", Text),
    required("name", Text),  # the bot's
    required("name_key", Text),
    required("language", Text),
    required("digest", Text),
    required("received_at", DateTime),
    required("state", Text),  # queued, passed or failed
    required("report", Text),
    Column("version_id", ForeignKey("versions.id")),  # once it has passed
    required("new_version", Boolean),
    Column("archive", LargeBinary),  # only while it is queued
    flag("late"),  # as a course system marked it
    Index(None, "competitor_id"),
    Index(None, "state"),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("key_hash", Text, primary_key=True),
    required("token_hash", Text),  # that it was begun with, and ends with
    required("ends_at", DateTime),
)

# Each time that a competitor went back to one of their versions.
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
    Column("house_bot", Text),  # if that is the rival
    required("asked_at", DateTime),
    required("state", Text),  # queued, played or failed
    *(required(name, Integer) for name in ("wins", "draws", "losses")),
    Column("games", LargeBinary),  # zlib of JSON
    Index(None, "competitor_id"),
    Index(None, "state"),
)
