"""[analysis]: what to compare, cluster and classify."""

from typing import Any, Literal

from pydantic import Field, field_validator

from surgeme.core.settings.section import Section


class AnalysisSettings(Section):
    primary: list[str] | None = Field(
        None,
        description="The metrics chosen in advance to answer the study's question, as `metric` or "
        "`tool:metric`; else duration, path length, collisions and maximum force.",
    )
    primary_stages: list[str] = Field(
        ["all"], description="The stages or gestures in which they count; `all` is the whole trial."
    )
    test: Literal["rank", "t"] = Field(
        "rank", description="How two levels are compared: Mann–Whitney and Wilcoxon, or t-tests."
    )
    trial_level: bool = Field(
        False, description="Add the guidewire paper's t-tests of trials, as pseudo-replicated."
    )
    summary: Literal["mean", "median"] = Field(
        "mean", description="How a surgeon's repeated trials become one value."
    )
    alpha: float = Field(0.05, gt=0, le=0.2, description="The level of significance.")
    group_order: list[str] = Field(
        [], description="The order of groups in tables and figures, least experienced first."
    )
    cluster_features: list[str] = Field(
        ["tavi-experience"], min_length=1, description="Metrics or presets for clustering groups."
    )
    condition_features: list[str] = Field(
        ["tavi-equipment"], min_length=1, description="The same for clustering conditions."
    )
    cluster_stage: str = Field("all", description="The stage whose metrics are clustered.")
    features: list[str] = Field(
        ["core"], min_length=1, description="Metrics or presets for the default classifier."
    )
    permutations: int = Field(
        999, ge=99, le=9999, description="The most label shuffles behind a chance level."
    )
    seed: int = Field(0, ge=0, description="The seed of shuffles, splits and cluster starts.")

    @field_validator(
        "primary", "primary_stages", "group_order", "cluster_features", "condition_features",
        "features", mode="before",
    )  # fmt: skip
    @classmethod
    def _one_or_many(cls, names: Any) -> Any:
        if isinstance(names, str):
            return [name.strip() for name in names.split(",") if name.strip()]
        return [names] if isinstance(names, int) else names
