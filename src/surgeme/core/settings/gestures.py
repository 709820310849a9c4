"""[gestures]: the recogniser, and how it is evaluated."""

from typing import Annotated, Literal

from pydantic import Field

from surgeme.core.settings.bic_ann import BicAnnSettings
from surgeme.core.settings.section import Section

Neighbours = Annotated[int, Field(ge=0, le=50)]
Step = Annotated[int, Field(ge=1, le=50)]
Dimensions = Annotated[int, Field(ge=1, le=100)]
Margin = Annotated[int, Field(ge=0, le=100)]

_PAPER_CONTEXTS = [(m, 1) for m in (0, 1, 2, 3, 5, 10)]
_PAPER_CONTEXTS += [(m, 2) for m in (3, 4, 5, 8, 10, 12, 16, 20, 24)]


class LdaBayesSettings(Section):
    neighbours: Neighbours = Field(8, description="m: the samples stacked on each side, at 10 Hz.")
    step: Step = Field(2, description="s: the step between stacked samples.")
    dimensions: Dimensions = Field(5, description="d: the dimensions that LDA keeps.")
    ridge: float = Field(
        1e-3, gt=0, le=100, description="Added to normalised variances, so that LDA is defined."
    )
    grid_merges: list[str] = Field(
        [], max_length=20, description="The grid's merged classes, if not those of `merge`."
    )
    grid_contexts: list[tuple[Neighbours, Step]] = Field(
        _PAPER_CONTEXTS, min_length=1, max_length=100, description="The grid's pairs of m and s."
    )
    grid_dimensions: list[Dimensions] = Field(
        [3, 4, 5], min_length=1, max_length=20, description="The grid's values of d."
    )
    grid_margins: list[Margin] = Field(
        [0, 1, 3, 5, 7], min_length=1, max_length=20, description="The grid's values of w."
    )


class GestureSettings(Section):
    model: str | None = Field(
        None, description="The model file that labels trials with no labels, from this folder."
    )
    method: str = Field("default", description="The recogniser: `default`, `lda-bayes`, `bic-ann`.")
    causal: bool = Field(False, description="Use no future sample, as live recognition must.")
    effort: Literal["quick", "full"] = Field(
        "full", description="`quick` trains the default method in a second, less accurately."
    )
    channels: list[str] = Field(
        [], description="The channels to use, as `force` or `left.position`; else all that suit."
    )
    merge: str | dict[str, str] | None = Field(
        None,
        description="Gestures to join: a table of old and new labels, or a character for each "
        "of gestures 1, 2, 3 and so on, such as `11234455`.",
    )
    tolerance: float = Field(
        0.5, gt=0, le=600, description="How near a boundary must be to count as found, in seconds."
    )
    margin: Margin = Field(
        0, description="w: tenths of a second around each transition that accuracy leaves out."
    )
    seed: int = Field(0, ge=0, description="The seed of training.")
    lda_bayes: LdaBayesSettings = Field(default_factory=LdaBayesSettings)
    bic_ann: BicAnnSettings = Field(default_factory=BicAnnSettings)
