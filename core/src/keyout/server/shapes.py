"""The shapes of the API's answers, for its OpenAPI description."""

import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from .served import Kind


class Mistake(BaseModel):
    detail: str = Field(description="What is wrong with the request, and what to do about it.")


class Identifier(BaseModel):
    model_config = ConfigDict(extra="allow")

    name: str = Field(description="Its name in this server's paths.")
    takes: Kind
    title: str
    taxa: dict[str, int] = Field(description="How many specimens of each it learned from.")
    characters: dict[str, dict[str, Any]] = Field(description="Each one's kind, and its unit or states.")
    pairs: dict[str, tuple[str, str]] = Field(description="Names that take two characters, as length x width.")
    simulated: bool
    notice: str = Field(description="To be shown with every determination.")
    wording: dict[str, str] = Field(description="If not empty, show these words for a verdict, and no candidates.")


class Candidate(BaseModel):
    taxon: str
    probability: float


class Reason(BaseModel):
    model_config = ConfigDict(extra="allow")

    text: str


class Determination(BaseModel):
    id: str = Field(description="The specimen's id, else its row number, or its image's name.")
    verdict: str | None = Field(description="Null for unknown. Put it to people in the identifier's `wording`.")
    reason: str | None = Field(description="Why it is unknown.")
    candidates: list[Candidate]
    shortlist: list[str] | None = Field(description="Chosen to hold the true taxon 95% of the time.")
    ranks: dict[str, list[Candidate]] | None = Field(description="The candidates at each higher rank.")
    novelty: float | None = Field(description="The share of known specimens that look more typical.")
    flags: list[str]
    simulated: bool
    error: str | None
    read_as: dict[str, float | str | list[str]] | None = Field(description="How each character was understood.")
    next: list[str] | None = Field(description="The characters most worth observing, best first.")
    why: list[Reason] | None


class Chance(BaseModel):
    date: datetime.date
    site: str | None
    taxon: str
    probability: float | None = Field(description="Null outside the season that was surveyed.")
    flags: list[str]
