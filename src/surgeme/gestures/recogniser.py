"""What every recogniser offers, and the table of them by name."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from surgeme.core.errors import InputError, suggest
from surgeme.core.recording import Recording
from surgeme.core.segments import Segments
from surgeme.core.settings.gestures import GestureSettings
from surgeme.core.types import Progress
from surgeme.gestures.inputs import Input

if TYPE_CHECKING:
    from surgeme.gestures.streaming import GestureStream

#: Each method's module and class, imported when first asked for.
METHODS = {
    "default": "surgeme.gestures.default:DefaultRecogniser",
    "lda-bayes": "surgeme.gestures.lda_bayes.recogniser:LdaBayes",
    "bic-ann": "surgeme.gestures.bic_ann.recogniser:BicAnn",
}

#: Tables by name, each a list of rows of JSON values.
type Tables = dict[str, list[dict[str, Any]]]


class Outcome(NamedTuple):
    """What a recogniser made of one trial that it was not trained on."""

    trial: str
    fold: str
    recording: Recording
    predicted: Segments
    details: Any  # from `Recogniser.examine`


@dataclass
class Recogniser(ABC):
    """A dataclass whose fields are its parameters, with scikit-learn's conventions."""

    method: ClassVar[str]

    @classmethod
    @abstractmethod
    def from_settings(cls, settings: GestureSettings) -> Self:
        """An untrained recogniser."""

    @abstractmethod
    def fit(self, recordings: Sequence[Recording], groups: Sequence[str] | None = None) -> Self:
        """Learn from each recording's `segments["gesture"]`. `groups` names their surgeons."""

    @abstractmethod
    def predict(self, recording: Recording) -> Segments:
        """Gestures for the whole recording, each with a confidence. Labels are not looked at."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """Parameters and all that was learned, as JSON values and arrays."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The recogniser that gave this `state()`."""

    @property
    def inputs(self) -> list[Input]:
        """The channels that the trained model reads, if it chose them itself."""
        return []

    def train(
        self, recordings: Sequence[Recording], groups: Sequence[str] | None, progress: Progress
    ) -> Self:
        """`fit`, with word of its progress."""
        progress("Training", 0, None)
        return self.fit(recordings, groups)

    def stream(self) -> GestureStream:
        """A new pass over samples as they arrive. Only a causal model has one."""
        raise InputError(
            "this model looks at future samples, so it cannot follow a stream. "
            "Train one of the default method with --causal."
        )

    def examine(self, recording: Recording) -> Any:
        """What `tables` needs from a trained model about one held-out trial."""
        return None

    def tables(self, outcomes: Sequence[Outcome], tolerance: float) -> Tables:
        """This method's own tables for an evaluation. Called on the untrained recogniser."""
        return {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise ValueError(f"unknown parameter '{name}'. {suggest(name, self.get_params())}")
            setattr(self, name, value)
        return self


def method_class(method: str) -> type[Recogniser]:
    if method not in METHODS:
        raise InputError(f"'{method}' is not a gesture method. {suggest(method, METHODS)}")
    module, name = METHODS[method].split(":")
    return getattr(import_module(module), name)


def make_recogniser(settings: GestureSettings) -> Recogniser:
    """The untrained recogniser that the settings describe."""
    recogniser = method_class(settings.method).from_settings(settings)
    if settings.causal and not recogniser.get_params().get("causal"):
        raise InputError(
            f"'{settings.method}' looks at future samples, so it cannot be causal. "
            "Use the default method."
        )
    return recogniser


def pack(recogniser: Recogniser) -> dict[str, Any]:
    """The state of a recogniser of any method, to be stored alone or within another model."""
    return {"method": recogniser.method, "model": recogniser.state()}


def unpack(state: Mapping[str, Any]) -> Recogniser:
    return method_class(state["method"]).from_state(state["model"])
