import numpy as np
import pytest

from surgeme.core.frames import Frame
from surgeme.simulate.fluoroscopy import wire_cover
from surgeme.simulate.guidewire import SimulatedWire
from surgeme.vision.hints import Hints
from surgeme.vision.tracker import track_wire


class Bench:
    """Draws wires of any shape over the simulated phantom, and tracks them."""

    scene = SimulatedWire(seconds=1).background.astype(np.float32)
    rows, columns = np.indices(scene.shape, np.float32)
    grain = np.random.default_rng(0).normal(0, 2, (800, 1000)).astype(np.float32)

    @staticmethod
    def wire(length, hook=0.6, start=(-8, 200), angle=-0.2, bend=-0.002):
        along = np.linspace(0, length, int(length / 2) + 2)
        way = angle + bend * along + hook * np.clip((along - length + 45) / 45, 0, 1)
        return start + np.cumsum(np.c_[np.cos(way), np.sin(way)], axis=0) * along[1]

    def advancing(self, count=60, **shape):
        return [self.wire(110 + 180 * k / count, np.sin(k / 7), **shape) for k in range(count)]

    def shade(self, points, width=3.0):
        cover = np.zeros(self.scene.size, np.float32)
        np.maximum.at(cover, *wire_cover(self.scene.shape, points, width))
        return 60 * cover.reshape(self.scene.shape)

    def draw(self, wires, width=3.0):
        return [self.scene - self.shade(points, width) for points in wires]

    def frames(self, pictures):
        rng = np.random.default_rng(1)
        for number, picture in enumerate(pictures):
            top, left = rng.integers(300, size=2)
            grain = self.grain[top : top + picture.shape[0], left : left + picture.shape[1]]
            yield Frame(number / 20, np.clip(picture + grain, 0, 255).astype(np.uint8))

    def track(self, pictures, **hints):
        return track_wire(self.frames(pictures), Hints(**hints))

    @staticmethod
    def errors(track, wires):
        """Infinite where lost, so that no comparison passes by accident."""
        away = np.linalg.norm(track.tip - [points[-1] for points in wires], axis=1)
        return np.nan_to_num(away, nan=np.inf)


@pytest.fixture(scope="session")
def bench():
    return Bench()
