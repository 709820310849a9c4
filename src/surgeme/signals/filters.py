"""Zero-phase filtering of one evenly sampled run, with a gate for tracker noise."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array
from surgeme.signals.ends import continued

DEFAULT_CUTOFF = 4.0  # Hz: above voluntary movement, below tremor
CUTOFF_SHARE = 0.35  # of the true rate, at most
TREMOR_BAND = (6.0, 12.0)
_OCTAVES = 4
_OCTAVE_SAMPLES = 3.7  # in one period of an octave's upper edge, at least
_REFERENCE_RATE = 20.0  # Hz


def default_cutoff(rate: float) -> float:
    """Rounded down to two figures, so that rates which differ by jitter share a cut-off."""
    highest = CUTOFF_SHARE * rate * 1.001
    if not highest < DEFAULT_CUTOFF:
        return DEFAULT_CUTOFF
    step = 10.0 ** (np.floor(np.log10(highest)) - 1)
    return round(float(highest // step * step), 9)


def low_pass(frequency: Array, cutoff: float, order: float = 4) -> Array:
    """The gain of a Butterworth filter run forwards and backwards, 3 dB down at the cut-off."""
    return 1 / (1 + (np.sqrt(2) - 1) * (frequency / cutoff) ** (2 * order))


class Filtered(NamedTuple):
    position: Array  # axes × samples, as are the next two
    acceleration: Array
    jerk: Array
    speed_noise: Array  # the variance that noise still gives the velocity, at each sample


class Spectrum:
    """A run's Fourier transform. The run is continued smoothly past both ends first."""

    def __init__(self, values: Array, interval: float, cutoff: float, noise: float) -> None:
        self.interval, self.cutoff, self.noise = interval, cutoff, noise
        count = len(values)
        period = 1 / (cutoff * interval)  # samples
        self.octaves = int(np.clip(np.log2(2 * count / period), 0, _OCTAVES))
        pad = min(count - 1, int(period * max(4, 2**self.octaves)))
        self.size = _quick_size(count + 2 * pad)
        self.rows = slice(pad, pad + count)
        self.line, padded = continued(values, pad, self.size, period, noise)
        self.values = np.fft.rfft(padded)
        self.frequency = np.fft.rfftfreq(self.size, interval)

    def tremor_power(self) -> Array:
        """Each sample's squared displacement in the tremor band, less the noise's share."""
        low, high = TREMOR_BAND
        gain = low_pass(self.frequency, 1.15 * high, 12) - low_pass(self.frequency, 0.85 * low, 12)
        band = np.fft.irfft(self.values * gain, self.size)[:, self.rows]
        return _squares(band) - self.noise * np.mean(gain**2)

    def filtered(self, *, derivatives: bool) -> Filtered:
        """Low-pass; then each octave is kept only where it stands out from the noise."""
        period = 1 / (self.cutoff * self.interval)
        bank = _bank(self.size, round(period, 4), self.octaves)
        # The bar is the noise as it would be at 20 Hz, so that a faster tracker of the same
        # precision keeps the same detail, and gives the same jerk.
        bar = self.noise * max(1.0, 1 / (_REFERENCE_RATE * self.interval))
        # With fewer axes, noise's energy strays farther from its mean.
        least = bar * (2 if len(self.values) > 2 else 2.8) + 1e-300
        kept = self.values * bank.low
        speed, jerk = bank.rest[:, None]  # of the unit noise that gets through
        for octave in bank.octaves[::-1]:
            bins = len(octave.gain)
            band = np.fft.irfft(self.values[:, :bins] * octave.gain, octave.size, norm="forward")
            energy = _blurred(_squares(band), octave.reach) / octave.power
            shut = least / np.maximum(energy - self.noise, least)
            kept[:, :bins] -= np.fft.rfft(band * shut) * (self.size / octave.size)
            gate = 1 - shut
            speed = _stretched(speed, octave.size) + np.sqrt(gate) * octave.speed
            if derivatives:
                jerk = _stretched(jerk, octave.size) + gate * gate * octave.jerk
        position = np.fft.irfft(kept, self.size)[:, self.rows] + self.line
        speed_noise = _stretched(speed, self.size)[self.rows] * (bar / self.interval**2)
        if not derivatives:
            return Filtered(position, position[:0], position[:0], speed_noise)
        second, third = np.fft.irfft(kept * bank.turns, self.size)
        # Noise gets through an open gate with the movement. Its known share of the jerk is removed.
        every = self.size // len(jerk) if bank.octaves else 1
        reach = round(4 * period / every)
        noise = _blurred(_stretched(jerk, self.size // every), reach) * self.noise
        share = np.clip(noise / (_blurred(_squares(third[:, ::every]), reach) + 1e-100), 0, 0.7)
        scale = _stretched(np.sqrt(1 - share) / self.interval**3, self.size)
        third = third[:, self.rows] * scale[self.rows]
        return Filtered(position, second[:, self.rows] / self.interval**2, third, speed_noise)


class _Octave(NamedTuple):
    """It is gated at a rate that just holds it, so all together cost as much as one."""

    size: int
    reach: int  # samples on each side over which its energy is judged
    gain: Array
    power: float  # what it passes of unit noise,
    speed: float  # of its speed,
    jerk: float  # and of its jerk


class _Bank(NamedTuple):
    low: Array
    turns: Array  # the second and third derivative, without the gates' own movement
    octaves: list[_Octave]
    rest: Array  # the speed and jerk of unit noise below the lowest octave


@lru_cache(maxsize=16)
def _bank(size: int, period: float, count: int) -> _Bank:
    frequency = np.fft.rfftfreq(size)
    # Gentler edges between the octaves ring less when one is shut.
    relative = frequency * period * 2.0 ** np.arange(count + 1)[:, None]
    lows = np.array([low_pass(row, 1, 3.5 if k else 4) for k, row in enumerate(relative)])
    lows *= np.interp(relative, [1.5, _OCTAVE_SAMPLES / 2], [1, 0])  # nothing past its own rate
    after, turn = low_pass(frequency, 1.5 / period), 2 * np.pi * frequency
    weights = (turn**2, turn**6 * after**2)
    speed, jerk = (-np.diff(lows**2 @ w / len(w), append=0) for w in weights)
    octaves = []
    for k, gain in enumerate(lows[:-1] - lows[1:]):
        every = 1
        while size % (2 * every) == 0 and 2 * every * _OCTAVE_SAMPLES <= period * 2**k:
            every *= 2
        own, reach = size // every, round(2 * period * 2**k / every)
        gain, power = gain[: own // 2 + 1] / size, np.mean(gain**2)
        octaves.append(_Octave(own, reach, gain, power, speed[k], jerk[k]))
    turns = np.array([-(turn**2), -1j * turn**3])[:, None] * after
    return _Bank(lows[0], turns, octaves, np.array([speed[-1], jerk[-1]]))


def _stretched(values: Array, size: int) -> Array:
    return values.repeat(size // len(values))


def _squares(vectors: Array) -> Array:
    return np.einsum("ij,ij->j", vectors, vectors)


def _blurred(values: Array, half: int) -> Array:
    """A triangular mean, around the circle."""
    half = min(half, len(values) // 2 - 1)
    for _ in range(2):
        total = np.concatenate([values[-half - 1 :], values, values[:half]]).cumsum()
        values = total[2 * half + 1 :] - total[: len(values)]
    return values / (2 * half + 1) ** 2


@cache
def _quick_size(count: int) -> int:
    """The next length with only small factors, for which the transform is fast."""
    return min(k << max(0, (-(-count // k) - 1).bit_length()) for k in (8, 9, 10, 12, 15))
