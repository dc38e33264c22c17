"""Reads the times that organisers type and that course systems write."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo, available_timezones

from arena.errors import ArenaError
from arena.support.text import excerpt

_ZONE_REMEDY = 'Add a line such as timezone = "Europe/Berlin", or end it'
_ALL_DIGITS = re.compile(r"(?<!\d)\d\d?[-/.] ?\d\d?[-/.] ?\d\d")  # 02/11/2026, which may be either way round


def read_moment(text: str) -> datetime | None:
    """Return a time that was typed on the command line, in UTC. It must give its own time zone."""
    return moment_in_utc("time", text, None, remedy="End it")


def moment_in_utc(
    key: str, given: object, zone_name: str | None, remedy: str = _ZONE_REMEDY
) -> datetime | None:
    """Convert the date and time `given` for the setting `key` to UTC. None stays None.

    A time with no offset is read in the zone `zone_name`, and refused if there is none. The zone is never
    guessed, because a server's is seldom the organiser's.
    """
    zone = time_zone(zone_name) if zone_name is not None else None
    if given is None:
        return None
    text = given.isoformat() if isinstance(given, date) else str(given).strip().upper()
    try:
        moment = datetime.fromisoformat(text.replace(" UTC", "Z"))
    except ValueError:
        moment = None
    if moment is None or ":" not in text or not 1 < moment.year < 9999:
        raise ArenaError(
            f"The {key} {excerpt(text, 40)} needs a date and a time, as in 2030-06-30T18:00:00+02:00."
        )
    if moment.tzinfo is None:
        if zone is None:
            raise ArenaError(
                f"The {key} {moment} has no time zone. {remedy} with Z (for UTC) or an offset such as +02:00."
            )
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ArenaError(
                f"The clocks change in {zone} at the {key}, so that time comes twice or never. "
                "End it with an offset such as +02:00."
            )
    return moment.astimezone(UTC)


def time_zone(name: str) -> ZoneInfo:
    """Return the time zone with this name, in any letter case."""
    for known in available_timezones():
        if known.lower() == name.strip().lower().replace(" ", "_"):
            return ZoneInfo(known)
    raise ArenaError(
        f"The time zone {excerpt(name, 40)!r} is not known here. Use a name such as Europe/Berlin, "
        "or leave it out and end the deadline with an offset such as +02:00."
    )


def written_time(text: str) -> datetime | None:
    """Parse the date and time in a spreadsheet's cell, in any language. Return None if absent or ambiguous.

    The result has a time zone only if the text gives one.
    """
    if not re.search(r"\d[:.h]\d\d", text) or len(text) > 100 or _ALL_DIGITS.search(text):
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text.replace(" UTC", "Z"))
    import dateparser  # slow to import, and seldom needed

    found = dateparser.parse(text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    return found if found and 2000 < found.year < 2200 else None  # or else it is in another calendar
