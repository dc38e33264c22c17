"""The JSON of the API. Fields may be added but never changed, and /openapi.json shows the class names."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from arena.store.submissions import State


class Problem(BaseModel):
    detail: str = Field(description="The cause and the remedy, for a person to read.")


class GameTerms(BaseModel):
    name: str
    title: str
    rules: dict[str, Any]
    limits: dict[str, int]


class ContestTerms(BaseModel):
    title: str
    deadline: datetime | None
    open: bool
    games: list[GameTerms]
    upload_mb: int
    submissions_per_hour: int


class Submission(BaseModel):
    id: int
    game: str
    name: str = Field(description="The bot's name.")
    language: str
    received: datetime
    state: State
    report: str = Field(description="What `arena check` says. Empty while it is queued.")
    version: int | None = Field(description="The bot's version number, once it has passed.")
    new: bool = Field(description="Whether it made a new version, rather than bringing back an old one.")
    playing: bool = Field(description="Whether that version is on the ladder now.")


class Submissions(BaseModel):
    competitor: str
    submissions: list[Submission] = Field(description="Newest first.")


class Game(BaseModel):
    id: int
    version: int
    seat: int
    opponent: str
    result: Literal["win", "draw", "loss"]
    reason: str
    detail: str = Field(description="Why your bot forfeited, if it did.")
    decisions: int
    live: bool = Field(description="Its tournament has not ended, so it cannot be downloaded yet.")


class Games(BaseModel):
    games: list[Game] = Field(description="Newest first.")
