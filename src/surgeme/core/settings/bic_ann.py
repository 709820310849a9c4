"""[gestures.bic_ann]: the method of Lahiri et al. (2010)."""

from typing import Annotated, Literal

from pydantic import Field

from surgeme.core.settings.section import Section

FeatureChoice = (
    Literal["select", "paper"] | Annotated[list[str], Field(min_length=1, max_length=63)]
)


class BicAnnSettings(Section):
    window: float = Field(0.5, ge=0.1, le=60, description="The feature window, in seconds.")
    hop: float = Field(
        0.02, ge=0.02, le=60, description="The step between feature windows, in seconds."
    )
    trim: float = Field(
        4.0, ge=0, description="Seconds cut from each end of a training action; at most a quarter."
    )
    boundary_features: FeatureChoice = Field(
        "select", description="What ΔBIC reads: `select`, the `paper`'s 11, or a list of names."
    )
    action_features: FeatureChoice = Field(
        "select", description="What the networks read: `select`, the `paper`'s 9, or a list."
    )
    components: int = Field(
        6, ge=1, le=30, description="The principal components that each select a feature."
    )
    uncorrelated: int = Field(
        5, ge=0, le=30, description="The most features that ΔBIC gains for being uncorrelated."
    )
    max_correlation: float = Field(
        0.2, gt=0, le=1, description="The correlation below which a feature is uncorrelated."
    )
    first_window: int = Field(
        50, ge=10, le=100_000, description="The feature samples that ΔBIC's window starts with."
    )
    penalty: float | None = Field(
        None, gt=0, description="λ, the weight of ΔBIC's penalty; else fitted in training."
    )
    threshold: float = Field(
        0.5, gt=0, lt=1, description="The mean output over a segment at which a network fires."
    )
    several: Literal["strongest", "none"] = Field(
        "strongest", description="Which action a segment gets when several networks fire."
    )
