"""Converts between the types that the code works with and the frozen formats that are hashed and stored.

A field that is added to a working type reads as its default from whatever was stored before, and
stays out of every hash. To store another value in it, add a format: see docs/architecture.md.
"""

import hashlib
from typing import TypeVar

import msgspec
from msgspec.structs import asdict, replace

from arena.records import format1
from arena.records.plan import TournamentPlan
from arena.records.record import Conditions, canonical
from arena.stats.score import Score, Tally

T = TypeVar("T")


def freeze(working: object, frozen: type[T]) -> T:
    """Convert a value to `frozen`, one of the unchanging types in which data is stored and hashed.

    Raise TypeError if that type cannot hold all of the value.
    """
    result = thaw(working, frozen)
    if thaw(result, type(working)) != working:
        raise TypeError(f"{frozen} has no place for all of {working!r:.200}")
    return result


def thaw(frozen: object, working: type[T]) -> T:
    """Convert a value from the unchanging type in which it is stored to `working`, which the code uses."""
    return msgspec.convert(frozen, working, from_attributes=True)


def freeze_plan(plan: TournamentPlan) -> format1.Plan:
    """Convert a plan to the form that is stored and hashed, in which an entrant's alias replaces its name."""
    plan = plan.shown_as([entrant.hashed_name for entrant in plan.entrants])
    history = [tally.pair + tally.score.counts for tally in plan.history]
    return replace(freeze(replace(plan, history=[]), format1.Plan), history=history)


def thaw_plan(frozen: format1.Plan) -> TournamentPlan:
    """Convert a plan from the form that is stored and hashed to the type that the code works with."""
    history = [Tally(a, b, Score(wins, draws, losses)) for a, b, wins, draws, losses in frozen.history]
    return thaw(asdict(frozen) | {"history": history}, TournamentPlan)


def commitment(plan: TournamentPlan, secret: bytes) -> str:
    """Return the hash of a tournament's secret and plan.

    It is shown before play, so that anyone can check later that the organiser changed neither.
    """
    return hashlib.sha256(secret + canonical(freeze_plan(plan))).hexdigest()


def fingerprint(conditions: Conditions) -> str:
    """Return the hash that identifies a leaderboard by its game, rules, limits and sandboxing."""
    return hashlib.sha256(canonical(freeze(conditions, format1.Conditions))).hexdigest()
