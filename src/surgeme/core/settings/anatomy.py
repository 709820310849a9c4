"""[anatomy]: the lumen, gates and targets."""

import math
from statistics import median
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from surgeme.core.settings.section import Section

Point = tuple[float, float]


class Target(Section):
    """[anatomy.targets.NAME]: one value of the `target` column."""

    point: Point | None = Field(None, description="Where the target is, as [x, y] in pixels.")
    diameter: PositiveFloat | None = Field(None, description="The branch's inner diameter.")
    distance: NonNegativeFloat | None = Field(
        None, description="From the start to the branch along the vessel, in the diameter's unit."
    )
    angle: float | None = Field(
        None, ge=0, le=180, description="The turn into the branch in degrees; 0 is straight on."
    )
    difficulty: NonNegativeFloat | None = Field(
        None, description="A difficulty of your own, in place of diameter, distance and angle."
    )
    level: str | None = Field(
        None, description="The level to compare by; else `low` or `high`, split at the median."
    )

    @model_validator(mode="after")
    def _whole_geometry(self) -> Self:
        absent = [key for key in ("diameter", "distance", "angle") if getattr(self, key) is None]
        if 0 < len(absent) < 3 and self.difficulty is None:
            raise ValueError(f"give {' and '.join(absent)} too, or give a difficulty instead")
        return self

    @property
    def vascular_difficulty(self) -> float | None:
        """Fitts's index of difficulty for the reach, doubled by a right-angled turn."""
        if self.difficulty is not None:
            return self.difficulty
        if self.diameter is None or self.distance is None or self.angle is None:
            return None
        return math.log2(1 + self.distance / self.diameter) * (1 + self.angle / 90)


class AnatomySettings(Section):
    lumen: str | None = Field(
        None,
        description="A mask (white inside the vessel) or `auto`, for trials with no `lumen` cell.",
    )
    threshold: float | None = Field(
        None, ge=0, le=255, description="Take the lumen from this grey level of the picture."
    )
    inside: Literal["dark", "bright"] | None = Field(
        None, description="The lumen's side of the threshold; else the side that the wire is on."
    )
    region: list[Point] = Field(
        [], description="Where to threshold: two opposite corners, or a polygon, as [x, y] pairs."
    )
    outlines: list[list[Point]] = Field([], description="The lumen as polygons of [x, y] pairs.")
    contact_distance: PositiveFloat | None = Field(
        None,
        description="Pixels from the wall within which the tip touches; else by wire width.",
    )
    collision_rule: Literal["held", "clear_shaft"] = Field(
        "held", description="`clear_shaft` also needs the shaft clear of the wall at the onset."
    )
    gates: dict[str, tuple[Point, Point]] = Field(
        {},
        description="Stage names, each with the line [[x, y], [x, y]] whose crossing starts it; "
        "a gate named `end` only ends a stage.",
    )
    first_stage: str | None = Field(None, description="A name for the time before any gate.")
    targets: dict[str, Target] = Field(
        {}, description="Each target's table; a bare number is its difficulty, a word its level."
    )

    @field_validator("targets", mode="before")
    @classmethod
    def _bare_values(cls, targets: Any) -> Any:
        if not isinstance(targets, dict):
            return targets
        keys = {str: "level", int: "difficulty", float: "difficulty", list: "point"}
        return {k: {keys[type(v)]: v} if type(v) in keys else v for k, v in targets.items()}

    @model_validator(mode="after")
    def _usable_geometry(self) -> Self:
        if len(self.region) == 1:
            raise ValueError("region needs two opposite corners, or the points of a polygon")
        if any(len(outline) < 3 for outline in self.outlines):
            raise ValueError("each of the outlines needs three points or more")
        if sum((self.lumen is not None, self.threshold is not None, bool(self.outlines))) > 1:
            raise ValueError("give only one of lumen, threshold and outlines")
        for name, (one, other) in self.gates.items():
            if one == other:
                raise ValueError(f"the gate '{name}' needs two different points")
        return self

    @property
    def has_lumen(self) -> bool:
        return self.lumen is not None or self.threshold is not None or bool(self.outlines)

    def target(self, name: str | None) -> Target | None:
        """A target by the name in a trials sheet, whatever its letter case."""
        known = {key.strip().casefold(): target for key, target in self.targets.items()}
        return known.get(name.strip().casefold()) if name else None

    def difficulty(self, name: str | None) -> float | None:
        target = self.target(name)
        return target.vascular_difficulty if target else None

    def level(self, name: str | None) -> str | None:
        """The difficulty level by which a target's trials are compared with others."""
        target = self.target(name)
        if target is None or target.level is not None:
            return target.level if target else None
        values = {d for t in self.targets.values() if (d := t.vascular_difficulty) is not None}
        if target.vascular_difficulty is None or len(values) < 2:
            return None
        return "high" if target.vascular_difficulty > median(values) else "low"
