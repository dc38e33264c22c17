"""A marking scheme: the scores that earn each mark, the deadline, and the penalty for missing it."""

import math
from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo

import msgspec

from arena.errors import ArenaError
from arena.stats.score import Share
from arena.support.settings import normalised, parse_settings, setting_key
from arena.support.text import excerpt
from arena.support.times import moment_in_utc, time_zone

Mark = Annotated[float, msgspec.Meta(ge=0, le=10**6)]
Penalty = Annotated[float, msgspec.Meta(ge=-(10**6), le=0)]


class _SchemeFile(msgspec.Struct, forbid_unknown_fields=True):
    """The keys of a scheme's TOML file."""

    works: Mark = 0
    late: Penalty = 0
    late_per_day: Penalty = 0
    deadline: Any = None
    timezone: str | None = None
    column: str | int | None = None
    given: list[str] | str = []
    beats: dict[str, Any] = {}


class _ThresholdTable(msgspec.Struct, forbid_unknown_fields=True):
    """One value in a scheme's `beats` table."""

    mark: Mark
    score: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.5


class Threshold(NamedTuple):
    """A share of the points against one house bot, and the mark for scoring more than that."""

    rival: str
    score: float
    mark: float


class HandInTime(NamedTuple):
    """All that is known of when something was handed in."""

    at: datetime | None = None  # with no time zone, it is in the course's local time
    flagged_late: bool | None = None  # None if the course system does not say
    stored_at: datetime | None = None  # when the arena first had it
    extension: datetime | None = None


class Scheme(NamedTuple):
    """A teacher's rules for turning scores into marks."""

    text: str  # the TOML that it was read from
    works: float
    thresholds: list[Threshold]
    late: float
    late_per_day: float
    deadline: datetime | None
    zone: ZoneInfo | None  # of the course system's times
    column: str | None  # the heading in the course system's sheet that takes the marks
    given: list[str]  # the paths of files that every student was given

    @property
    def highest(self) -> float:
        return max([self.works, *(one.mark for one in self.thresholds)])

    @property
    def has_penalty(self) -> bool:
        return bool(self.late or self.late_per_day)

    def earned(self, shares: Mapping[str, Share]) -> float:
        """Return the highest mark that a working bot earns with these scores, before any penalty."""
        passed = [
            one.mark
            for one in self.thresholds
            if one.rival in shares and round(shares[one.rival].score, 4) > one.score
        ]
        return max([self.works, *passed])

    def too_near(self, shares: Mapping[str, Share]) -> list[str]:
        """Return the house bots against which a score is so near a threshold that the mark is in doubt."""
        reach = [(one, shares.get(one.rival, Share(0, 0, 1))) for one in self.thresholds]
        sure = max([self.works, *(one.mark for one, share in reach if share.low > one.score)])
        return list(
            dict.fromkeys(one.rival for one, share in reach if one.mark > sure and share.high > one.score)
        )

    def in_utc(self, moment: datetime | None) -> datetime | None:
        """Return a hand-in's time in UTC, or None if it is a local time and the scheme has no time zone."""
        if moment is None or not (zone := moment.tzinfo or self.zone):
            return None
        return moment.replace(tzinfo=zone).astimezone(UTC)

    def days_late(self, time: HandInTime) -> int | None:
        """Return how many days late a hand-in was, counting each day begun, or None if that is not known."""
        at = self.in_utc(time.at)
        if at and self.deadline:
            due = max(self.deadline, time.extension or self.deadline)
            return max(0, math.ceil((at - due) / timedelta(days=1)))
        if time.flagged_late is False:
            return 0
        if time.extension and (latest := at or time.stored_at) and latest <= time.extension:
            return 0
        is_known = time.flagged_late and not self.late_per_day and (at or not time.extension)
        return 1 if is_known else None

    def penalty(self, days_late: int) -> float:
        """Return what lateness adds to a mark, which is 0 or less."""
        return self.late + self.late_per_day * days_late if days_late else 0

    def check_applies(self, times: Collection[HandInTime]) -> None:
        """Raise ArenaError if the scheme's penalty cannot be applied to a class with these hand-ins."""
        if not (self.has_penalty and times):
            return
        if self.deadline and any(one.at and not self.in_utc(one.at) for one in times):
            raise ArenaError(
                "The hand-ins' times are the course system's local ones. Say where that is, with a line such "
                'as timezone = "Europe/Berlin" in the scheme.'
            )
        if any(one.flagged_late is not None or (one.at and self.deadline) for one in times):
            return
        remedy = (
            "Add a line such as deadline = 2030-06-30T18:00:00+02:00 to the scheme."
            if any(one.at for one in times)
            else "Enter the download again with a roster that has their times, such as Moodle's grading "
            "worksheet just as it was downloaded, or take the penalty out of the scheme."
        )
        raise ArenaError(f"The scheme has a penalty for lateness, but nothing says who was late. {remedy}")


def mark_text(mark: float) -> str:
    """Write a mark with up to two decimals, as in 60 or 37.5."""
    return f"{mark:.2f}".rstrip("0").rstrip(".")


def parse_scheme(text: str, source: str, rivals: Collection[str]) -> Scheme:
    """Read a scheme's TOML. `source` names it in messages, and `rivals` are the game's house bots."""
    file = parse_settings(text.encode(), source, _SchemeFile)
    try:
        scheme = Scheme(
            text=text,
            works=file.works,
            thresholds=_thresholds(file.beats, rivals),
            late=file.late,
            late_per_day=file.late_per_day,
            deadline=moment_in_utc("deadline", file.deadline, file.timezone),
            zone=time_zone(file.timezone) if file.timezone else None,
            column=None if file.column is None else str(file.column),
            given=[file.given] if isinstance(file.given, str) else file.given,
        )
    except ArenaError as error:
        raise ArenaError(f"{source}: {error}") from None
    if not scheme.highest:
        raise ArenaError(f"{source} gives no marks. Add a [beats] table, with a line such as greedy = 60.")
    if scheme.late_per_day and not scheme.deadline:
        raise ArenaError(f"{source} has late_per_day, but no deadline to count the days from. Add one.")
    return scheme


def _thresholds(beats: dict[str, Any], rivals: Collection[str]) -> list[Threshold]:
    names, thresholds = {setting_key(name): name for name in rivals}, []
    for key, given in beats.items():
        if key not in names:
            raise ArenaError(
                f"{excerpt(key, 40)!r} is not a house bot. Choose from {', '.join(rivals)}, "
                "and put any other setting above [beats]."
            )
        for one in given if isinstance(given, list) else [given]:
            table = normalised(one.items(), key) if isinstance(one, dict) else {"mark": one}
            try:
                read = msgspec.convert(table, _ThresholdTable)
            except msgspec.ValidationError:
                raise ArenaError(
                    f"{key} takes a mark, as in {key} = 60, or a share from 0 to 1 and a mark, "
                    f"as in {key} = {{ score = 0.45, mark = 60 }}. Mend that line."
                ) from None
            thresholds.append(Threshold(names[key], read.score, read.mark))
    return thresholds
