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
        bands = np.fft.irfft(self.values * bank.gains[:, None], self.size)
        # The bar is the noise as it would be at 20 Hz, so that a faster tracker of the same
        # precision keeps the same detail, and gives the same jerk.
        bar = self.noise * max(1.0, 1 / (_REFERENCE_RATE * self.interval))
        gates = np.ones((len(bands), self.size))
        for octave, band in enumerate(bands[:-1]):
            energy = _blurred(_squares(band), round(2 * period * 2**octave))
            signal = np.maximum(energy / bank.power[octave] - self.noise, 2 * bar + 1e-300)
            gates[octave] -= 2 * bar / signal
        kept = np.einsum("bj,bij->ij", gates, bands)
        position = kept[:, self.rows] + self.line
        speed_noise = bank.speed @ np.sqrt(gates[:, self.rows]) * bar / self.interval**2
        if not derivatives:
            return Filtered(position, position[:0], position[:0], speed_noise)
        turn = 2j * np.pi * self.frequency
        spectrum = np.fft.rfft(kept) * (turn**2 * bank.after)
        second, third = np.fft.irfft(np.stack([spectrum, spectrum * turn]), self.size)
        # Noise gets through an open gate with the movement. Its known share of the jerk is removed.
        reach = round(4 * period)
        noise = _blurred(bank.jerk @ gates**2, reach) * self.noise / self.interval**6
        third *= np.sqrt(1 - np.clip(noise / (_blurred(_squares(third), reach) + 1e-100), 0, 0.7))
        return Filtered(position, second[:, self.rows], third[:, self.rows], speed_noise)


class _Bank(NamedTuple):
    gains: Array  # octaves × frequencies; they add up to the low-pass
    after: Array  # keeps the gates' own movement out of the derivatives
    power: Array  # what each octave passes of unit noise,
    speed: Array  # of its speed,
    jerk: Array  # and of its jerk


@lru_cache(maxsize=8)
def _bank(size: int, period: float, octaves: int) -> _Bank:
    frequency = np.fft.rfftfreq(size)
    # Gentler edges between the octaves ring less when one is shut.
    lows = np.array(
        [low_pass(frequency, 1 / (period * 2**k), 3.5 if k else 4) for k in range(octaves + 1)]
    )
    gains, after = -np.diff(lows, axis=0, append=0), low_pass(frequency, 1.5 / period)
    turn = (2 * np.pi * frequency) ** 2
    speed, jerk = (-np.diff(lows**2 @ w / len(w), append=0) for w in (turn, turn**3 * after**2))
    return _Bank(gains, after, np.mean(gains**2, axis=1), speed, jerk)


def _squares(vectors: Array) -> Array:
    return np.einsum("ij,ij->j", vectors, vectors)


def _blurred(values: Array, half: int) -> Array:
    """A triangular mean, around the circle."""
    half = min(half, len(values) // 2 - 1)
    for _ in range(2):
        total = np.cumsum(np.concatenate([values[-half - 1 :], values, values[:half]]))
        values = (total[2 * half + 1 :] - total[: len(values)]) / (2 * half + 1)
    return values


@cache
def _quick_size(count: int) -> int:
    """The next length with only small factors, for which the transform is fast."""
    return min(k << max(0, (-(-count // k) - 1).bit_length()) for k in (8, 9, 10, 12, 15))
