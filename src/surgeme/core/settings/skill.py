"""[skill]: the skill model, its reference, and progress."""

from typing import Self

from pydantic import Field, model_validator

from surgeme.core.settings.section import Section


class SkillSettings(Section):
    model: str | None = Field(
        None, description="The skill model that `review` scores with, from this folder."
    )
    metrics: list[str] = Field(
        [], description="The whole-trial metrics to rate from; else the built-in clinical set."
    )
    parts: bool = Field(True, description="Also rate from each gesture's or stage's metrics.")
    scale: tuple[float, float] | None = Field(
        None, description="The lowest and highest possible rating, as in [6, 30]."
    )
    lower_is_better: bool = Field(False, description="The rating counts errors, or the like.")
    raters: list[str] | None = Field(
        None,
        description="Which `rating_<name>` columns are raters; the rest are items. Else it is "
        "told from their names and values.",
    )
    reference_group: str | None = Field(
        None, description="The group that sets the reference, in place of the top-rated trials."
    )
    reference_share: float = Field(
        0.25, gt=0, le=1, description="The share of trials that count as top-rated; at least five."
    )
    benchmarks: list[str] = Field(
        ["rating", "duration", "path_length", "max_force", "collisions"],
        min_length=1,
        description="The metrics in which a proficient trial reaches the reference; `rating` "
        "counts where a trial has one.",
    )
    consecutive: int = Field(
        2, ge=1, description="How many trials in a row must meet every benchmark."
    )
    acceptable_failure: float = Field(
        0.2, gt=0, lt=1, description="CUSUM: the share of missed trials that is acceptable."
    )
    unacceptable_failure: float = Field(
        0.5, gt=0, lt=1, description="CUSUM: the share that is not."
    )
    cusum_error: float = Field(
        0.1, gt=0, lt=0.5, description="CUSUM: the risk of each wrong verdict (α and β)."
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("give the scale's lowest rating first, as in [6, 30]")
        if self.acceptable_failure >= self.unacceptable_failure:
            raise ValueError("acceptable_failure must be below unacceptable_failure")
        return self
