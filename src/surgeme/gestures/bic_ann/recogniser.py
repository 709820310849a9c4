"""The method as a `Recogniser`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from surgeme.core.recording import Recording
from surgeme.core.segments import Segments
from surgeme.core.settings.bic_ann import BicAnnSettings
from surgeme.core.settings.gestures import GestureSettings
from surgeme.gestures.bic_ann.model import Model
from surgeme.gestures.bic_ann.tables import Examination, examine, paper_tables
from surgeme.gestures.bic_ann.training import train
from surgeme.gestures.recogniser import Outcome, Recogniser, Tables


@dataclass
class BicAnn(Recogniser):
    """Lahiri et al. (2010). `tolerance`, in seconds, is what the penalty weight is fitted for."""

    method: ClassVar[str] = "bic-ann"

    options: BicAnnSettings = field(default_factory=BicAnnSettings)
    channels: Sequence[str] = ()
    tolerance: float = 0.5
    seed: int = 0

    @classmethod
    def from_settings(cls, settings: GestureSettings) -> Self:
        return cls(settings.bic_ann, settings.channels, settings.tolerance, settings.seed)

    def fit(self, recordings: Sequence[Recording], groups: Sequence[str] | None = None) -> Self:
        self.model_ = train(recordings, self.options, self.channels, self.tolerance, self.seed)
        return self

    def predict(self, recording: Recording) -> Segments:
        """Where no network fires, or within a long gap, the label is `not identified`."""
        return self.model_.predict(recording)

    def examine(self, recording: Recording) -> Examination:
        return examine(self.model_, recording)

    def tables(self, outcomes: Sequence[Outcome], tolerance: float) -> Tables:
        return paper_tables(outcomes, tolerance)

    def state(self) -> dict[str, Any]:
        return {
            "parameters": [self.channels, self.tolerance, self.seed],
            "model": self.model_.state(),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        model = Model.from_state(state["model"])
        recogniser = cls(model.options, *state["parameters"])
        recogniser.model_ = model
        return recogniser
