"""From all features to the few that ΔBIC and the networks read: the paper's Tables 2 and 3."""

from collections.abc import Sequence

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.settings.bic_ann import BicAnnSettings
from surgeme.core.types import Array

# The paper counts a quaternion's parts from 1. Its tracker puts the scalar first.
_PRINCIPAL = [f"{s}_orientation_{q}" for q in ("qy", "qz") for s in ("mean", "variance", "max")]
_FORCES = [f"max_force_{axis}" for axis in "xyz"]
PAPER_BOUNDARY_FEATURES = [
    *_PRINCIPAL,
    *(f"variance_{signal}_x" for signal in ("position", "speed", "acceleration")),
    "mean_position_y",
    "mean_orientation_qx",
]
PAPER_ACTION_FEATURES = [*_PRINCIPAL, *_FORCES]


def choose_features(
    scaled: Array, names: Sequence[str], options: BicAnnSettings
) -> tuple[list[str], list[str]]:
    """The features for boundaries and for actions. `scaled` holds standardised training rows."""
    correlation = scaled.T @ scaled / len(scaled)
    principal, importance = _principal(correlation, options.components)
    chosen = list(principal)
    for candidate in np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]:
        apart = np.abs(correlation[candidate, chosen]).max() < options.max_correlation
        if apart and len(chosen) < len(principal) + options.uncorrelated:
            chosen.append(candidate)
    boundary = [names[i] for i in chosen]
    action = boundary[: len(principal)] + [name for name in names if _stem(name) in _FORCES]
    return (
        _resolve(options.boundary_features, boundary, PAPER_BOUNDARY_FEATURES, names),
        _resolve(options.action_features, action, PAPER_ACTION_FEATURES, names),
    )


def _principal(correlation: Array, count: int) -> tuple[list[int], Array]:
    """The feature that loads most on each leading component, and each one's share of them all."""
    variances, axes = np.linalg.eigh(correlation)
    leading = np.flatnonzero(variances > 1e-6)[::-1][:count]
    if not len(leading):
        raise InputError("no channel changes within the labelled time. Check the files and labels.")
    # Rounded, so that equal loadings are decided by their order and not by the unit of length.
    loadings = (axes[:, leading] ** 2 * variances[leading]).round(9)
    chosen: list[int] = []
    for component in loadings.T:
        chosen.append(next(i for i in np.argsort(-component, kind="stable") if i not in chosen))
    return chosen, loadings.sum(axis=1)


def _resolve(
    choice: str | list[str], selected: list[str], published: list[str], names: Sequence[str]
) -> list[str]:
    wanted = choice if isinstance(choice, list) else published if choice == "paper" else selected
    found = []
    for name in wanted:
        if matches := [known for known in names if name in (known, _stem(known))]:
            found += matches
        elif choice == "paper":
            raise InputError(
                f"the paper's features include {name}, which these recordings cannot give. "
                "Use `select`, or list the features."
            )
        else:
            raise InputError(f"'{name}' is not a feature of these trials. {suggest(name, names)}")
    return list(dict.fromkeys(found))


def _stem(name: str) -> str:
    """A feature's name without its tool."""
    return name.partition(".")[0]
