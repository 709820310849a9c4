"""What a metric is, and where the list of them comes from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from inspect import getdoc
from typing import TYPE_CHECKING, Literal

from surgeme.core.errors import InputError

if TYPE_CHECKING:
    from surgeme.metrics.window import Tool, Window

ENTRY_POINT = "surgeme.metrics"
MODULES = ("timing", "path", "smoothness", "hands", "force", "wire")


@dataclass(frozen=True)
class Metric:
    name: str
    function: Callable[["Window"], float]
    unit: str
    needs: tuple[str, ...]
    better: Literal["lower", "higher"] | None
    total: bool
    hands: Literal[1, 2]
    title: str
    source: str
    description: str
    when: Callable[["Tool"], bool] | None = None

    def __call__(self, window: "Window") -> float:
        return self.function(window)


def metric(
    name: str | None = None,
    *,
    unit: str,
    needs: Iterable[str] = ("position",),
    better: Literal["lower", "higher"] | None = None,
    total: bool = False,
    hands: Literal[1, 2] = 1,
    title: str | None = None,
    source: str = "",
    when: Callable[["Tool"], bool] | None = None,
) -> Callable[[Callable[["Window"], float]], Metric]:
    """Turn a function of a `Window` into a metric. It may raise `Unmeasurable`.

    `unit` may name a channel's unit, as in "{position}/s". The metric is measured on each tool
    that has the channels in `needs`; the first of them decides how much of the time was valid.
    A `total` can only grow with more samples, and so is missing when too many were lost. With
    `hands=2` it is measured once for two tools, the second being `window.partner`. `when`
    limits it to the tools for which it returns true.
    """

    def make(function: Callable[["Window"], float]) -> Metric:
        key = name or function.__name__
        heading = title or key.replace("_", " ").capitalize()
        description = " ".join((getdoc(function) or "").split())
        return Metric(
            key, function, unit, tuple(needs), better, total, hands, heading, source, description,
            when,
        )  # fmt: skip

    return make


def catalogue(extra: Iterable[Metric] = ()) -> dict[str, Metric]:
    """The built-in metrics, those of installed packages, and `extra`, by name."""
    metrics: dict[str, Metric] = {}
    for item in (*built_in(), *installed(), *extra):
        if not isinstance(item, Metric):
            raise InputError(f"{item!r} is not a metric. Decorate it with @surgeme.metric.")
        if metrics.setdefault(item.name, item) is not item:
            raise InputError(f"Two metrics are named '{item.name}'. Rename the added one.")
    return metrics


@cache
def built_in() -> tuple[Metric, ...]:
    modules = (import_module(f"surgeme.metrics.{name}") for name in MODULES)
    found = (v for module in modules for v in vars(module).values() if isinstance(v, Metric))
    return tuple(dict.fromkeys(found))


@cache
def installed() -> tuple[Metric, ...]:
    """An entry point names a metric, or a list of them."""
    from importlib.metadata import entry_points

    metrics: list[Metric] = []
    for point in entry_points(group=ENTRY_POINT):
        try:
            loaded = point.load()
        except Exception as error:
            raise InputError(
                f"The added metric '{point.name}' ({point.value}) cannot be loaded: {error}. "
                "Repair or uninstall its package."
            ) from error
        metrics += loaded if isinstance(loaded, list | tuple) else [loaded]
    return tuple(metrics)
