"""The contents of study.toml. Each table has a module; descriptions feed the manual."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from surgeme.core.settings.analysis import AnalysisSettings
from surgeme.core.settings.anatomy import AnatomySettings
from surgeme.core.settings.gestures import GestureSettings
from surgeme.core.settings.pose import PoseSettings
from surgeme.core.settings.section import Section
from surgeme.core.settings.skill import SkillSettings
from surgeme.core.settings.source import Source
from surgeme.core.settings.sync import SyncSettings
from surgeme.core.settings.video import VideoSettings


class Settings(Section):
    version: Literal[1] = Field(1, description="The format version of this file.")
    name: str | None = Field(None, description="The report's title; else the folder's name.")
    pixel_size: PositiveFloat | None = Field(None, description="Millimetres per pixel.")
    smoothing: PositiveFloat | Literal["auto", "none"] = Field(
        "auto", description="The low-pass cut-off in Hz; `none` gives the papers' raw formulas."
    )
    max_gap: PositiveFloat = Field(
        0.25,
        description="The longest gap to bridge, in seconds; five missing samples always are.",
    )
    min_valid: float = Field(
        0.8, ge=0, le=1, description="The observed share below which totals are missing."
    )
    idle_speed: PositiveFloat | None = Field(
        None, description="The speed at or below which a tool is idle, in its unit a second."
    )
    force_bias: PositiveFloat | None = Field(
        None, description="Subtract the mean force and torque of this many opening seconds."
    )
    force_threshold: PositiveFloat | None = Field(
        None, description="The force that counts as too much, in newtons."
    )
    label_names: dict[str, str] = Field({}, description="Plain words for gesture or stage labels.")
    labels_tier: str | None = Field(
        None, description="The ELAN tier or BORIS subject that holds the gestures; else all."
    )
    stages_tier: str | None = Field(None, description="The same for stages.")
    motion: Source = Field(default_factory=Source)
    force: Source = Field(default_factory=Source)
    master: Source = Field(default_factory=Source)
    video: VideoSettings = Field(default_factory=VideoSettings)
    anatomy: AnatomySettings = Field(default_factory=AnatomySettings)
    pose: PoseSettings = Field(default_factory=PoseSettings)
    sync: SyncSettings = Field(default_factory=SyncSettings)
    gestures: GestureSettings = Field(default_factory=GestureSettings)
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings)
    skill: SkillSettings = Field(default_factory=SkillSettings)

    @field_validator("smoothing", mode="before")
    @classmethod
    def _any_case(cls, smoothing: Any) -> Any:
        return smoothing.strip().lower() if isinstance(smoothing, str) else smoothing
