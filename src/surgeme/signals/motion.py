"""A tool's movement between gaps: its path, speed and higher derivatives."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from surgeme.core.types import Array
from surgeme.signals.clock import Samples
from surgeme.signals.ends import SHORTEST_RUN
from surgeme.signals.filters import DEFAULT_CUTOFF, Filtered, Spectrum
from surgeme.signals.grid import on_grid, without_near_twins
from surgeme.signals.integral import Integral
from surgeme.signals.noise import noise_variance

_WORKING_RATE = 100.0  # Hz; faster streams are averaged down to between this and twice this
_GAUSS = np.polynomial.legendre.leggauss(3)


class Motion:
    """Runs on an even grid, joined end to end. Step i leads from sample i to sample i + 1.

    With a `cutoff`, positions are filtered, and where the speed is no more than noise explains
    the tool rests: it goes straight from where it stopped to where it starts again. With None,
    the path joins the raw samples and derivatives come from a quintic spline through them.
    """

    def __init__(self, samples: Samples, cutoff: float | None, *, derivatives: bool = True) -> None:
        self.samples, self.cutoff, self._derivatives = samples, cutoff, derivatives
        spans = [run for run in samples.runs if samples.time[run][-1] > samples.time[run][0]]
        runs = [
            without_near_twins(samples.time[run], samples.values[run], samples.interval)
            for run in spans
        ]
        self._runs = [run for run in runs if len(run[0]) > 1]
        every = 1
        if cutoff and self._runs:
            every = max(1, int(samples.rate / max(_WORKING_RATE, 4 * cutoff) + 0.01))
        self.interval = samples.interval * every
        self._grids = [on_grid(*run, samples.interval, every) for run in self._runs]
        self.noise = noise_variance(
            self._runs if every == 1 else self._grids, [values for _, values in self._grids]
        )
        self.time = np.concatenate([[], *(time for time, _ in self._grids)])
        ends = np.cumsum([0, *(len(time) for time, _ in self._grids)]).tolist()
        self.runs = [slice(a, b) for a, b in pairwise(ends)]
        self.steps = np.diff(self.time)
        self.steps[[run.start - 1 for run in self.runs[1:]]] = 0

    @cached_property
    def _spectra(self) -> list[Spectrum | None]:
        cutoff = self.cutoff or DEFAULT_CUTOFF
        return [
            Spectrum(values, (time[-1] - time[0]) / (len(time) - 1), cutoff, self.noise)
            if len(time) >= SHORTEST_RUN
            else None
            for time, values in self._grids
        ]

    @cached_property
    def _filtered(self) -> Filtered:
        spectra = self._spectra if self.cutoff else [None] * len(self._grids)
        parts = []
        for spectrum, (_, values) in zip(spectra, self._grids, strict=True):
            if spectrum:
                parts.append(spectrum.filtered(derivatives=self._derivatives))
                continue
            none = 0 * values.T[: None if self._derivatives else 0]
            noise = np.full(len(values), 2 * self.noise / self.interval**2)
            parts.append(Filtered(values.T, none, none, noise))
        if len(parts) == 1:
            return parts[0]
        return Filtered(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))

    @property
    def position(self) -> Array:
        return self._filtered.position.T

    @cached_property
    def _movement(self) -> tuple[Array, Array]:
        moves = np.diff(self._filtered.position) * (self.steps > 0)
        squares = np.einsum("ij,ij->j", moves, moves)
        rounding = (1e-12 * np.abs(self._filtered.position[:, 0]).max()) ** 2
        if not self.cutoff:
            return moves, squares > rounding
        noise = self._filtered.speed_noise[1:] * self.steps**2 + rounding
        # A movement starts at twice the noise's speed. It counts if it reaches 3.5 times that,
        # and goes three times as far as a single sample strays.
        gap = self.steps == 0
        stretches, lengths = _stretches(squares > 4 * noise, gap)
        fast = np.logical_or.reduceat(squares > 12 * noise, stretches)
        far = np.add.reduceat(np.sqrt(squares), stretches) > 3 * np.sqrt(self.noise)
        moving = np.repeat(fast & far, lengths)
        stretches, lengths = _stretches(moving, gap)
        straight = np.repeat(np.add.reduceat(moves, stretches, axis=1) / lengths, lengths, axis=1)
        return np.where(moving, moves, straight), moving

    @property
    def moves(self) -> Array:
        """Each step's displacement: steps × axes."""
        return self._movement[0].T

    @cached_property
    def speed(self) -> Array:
        """Over each step; 0 at rest and across gaps."""
        moves, moving = self._movement
        lengths = np.sqrt(np.einsum("ij,ij->j", moves, moves))
        return np.divide(lengths, self.steps, out=np.zeros(len(lengths)), where=moving)

    @cached_property
    def midtimes(self) -> Array:
        return (self.time[1:] + self.time[:-1]) / 2

    @cached_property
    def travel(self) -> tuple[Array, Array]:
        """The times, and the displacements between them, that make up the path."""
        if self.cutoff:
            return self.time, self.moves
        time, values = self.samples.time, self.samples.values
        moves = np.diff(values, axis=0)
        moves[[run.start - 1 for run in self.samples.runs[1:]]] = 0
        # Equal stamps are moved a hair apart, so that the step between them has a time.
        return time + 1e-12 * np.cumsum(np.r_[0, np.diff(time) == 0]), moves

    @cached_property
    def path(self) -> Integral:
        time, moves = self.travel
        return Integral(time, np.sqrt(np.einsum("ij,ij->i", moves, moves)))

    @cached_property
    def derivatives(self) -> tuple[Integral, Integral, Integral]:
        """Acceleration's magnitude, squared jerk, and the time over which they are known."""
        if not self.cutoff:
            return _spline_derivatives(self._runs)
        steps = self.steps.copy()
        for run in self.runs:
            if run.stop - run.start < SHORTEST_RUN:
                steps[run] = 0
        _, second, third, _ = self._filtered
        return (
            Integral.of_rate(self.time, np.sqrt(np.einsum("ij,ij->j", second, second)), steps),
            Integral.of_rate(self.time, np.einsum("ij,ij->j", third, third), steps),
            Integral(self.time, steps),
        )

    @cached_property
    def tremor(self) -> Integral:
        """Squared displacement in the tremor band, of the unsmoothed positions."""
        power = [
            spectrum.tremor_power() if spectrum else np.zeros(len(time))
            for spectrum, (time, _) in zip(self._spectra, self._grids, strict=True)
        ]
        return Integral.of_rate(self.time, np.concatenate(power), self.steps)


def _stretches(flags: Array, gap: Array) -> tuple[Array, Array]:
    """The start and length of each stretch of equal flags. A gap is a stretch of its own."""
    edges = np.ones(len(flags) + 1, bool)
    edges[1:-1] = (flags[1:] != flags[:-1]) | gap[1:] | gap[:-1]
    starts = edges.nonzero()[0]
    return starts[:-1], starts[1:] - starts[:-1]


def _spline_derivatives(runs: list[tuple[Array, Array]]) -> tuple[Integral, Integral, Integral]:
    """Plain differences would lose a third of a reach's jerk at 20 Hz; the spline loses none."""
    from scipy.interpolate import make_interp_spline

    nodes, weights = _GAUSS
    amounts = []
    for time, values in runs:
        own = np.zeros((3, len(time)))  # the last column is the gap that follows
        if len(time) >= SHORTEST_RUN:
            spline = make_interp_spline(time - time[0], values, k=5)
            own[2, :-1] = steps = np.diff(time)
            for node, weight in zip(nodes, weights, strict=True):
                at, share = time[:-1] - time[0] + steps * (node + 1) / 2, weight * steps / 2
                second, third = (np.square(spline(at, order)).sum(axis=1) for order in (2, 3))
                own[0, :-1] += np.sqrt(second) * share
                own[1, :-1] += third * share
        amounts.append(own)
    time = np.concatenate([time for time, _ in runs])
    acceleration, jerk, known = (Integral(time, row[:-1]) for row in np.hstack(amounts))
    return acceleration, jerk, known
