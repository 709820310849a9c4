"""Stabilising: how the camera, and breathing anatomy, have moved since a first picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from surgeme.core.track import transform
from surgeme.core.types import Array
from surgeme.vision.patches import Patches

Box = tuple[int, int, int, int]  # left, top, right, bottom; the last two exclusive

_STILL = 0.12  # px; a smaller movement of the typical patch is noise
_KNOTS = 7  # along each side of the picture, for the deformation
_SAME = np.eye(3)


@dataclass(frozen=True, eq=False)
class Pose:
    """Where the points of the first picture are in a later one of `size` (width, height)."""

    size: tuple[int, int]
    camera: Array  # 3 × 3
    bend: Array | None = None  # 2 × knots × knots: the anatomy's own movement, before the camera's

    @property
    def still(self) -> bool:
        return self.camera is _SAME

    def to_picture(self, points: Array) -> Array:
        if self.bend is not None:
            points = points + _bumps(points, self.size) @ self.bend.reshape(2, -1).T
        return points if self.still else transform(self.camera, points)

    def steady(self, grey: Array, box: Box) -> Array:
        """A part of the later picture, moved back to where it was in the first."""
        left, top, right, bottom = box
        if self.bend is not None:
            x, y = np.arange(left, right, dtype="f4"), np.arange(top, bottom, dtype="f4")
            dx, dy = _bump(y, self.size[1]) @ self.bend.astype("f4") @ _bump(x, self.size[0]).T
            source = cv2.perspectiveTransform(cv2.merge([x + dx, y[:, None] + dy]), self.camera)
            return cv2.remap(grey, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return cv2.warpPerspective(
            grey,
            self.camera @ [[1, 0, left], [0, 1, top], [0, 0, 1]],
            (right - left, bottom - top),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def in_view(self) -> Box:
        """The part of the first picture that the later one still shows."""
        w, h = self.size
        if self.still:
            return 0, 0, w, h
        outline = np.array([[0, 0], [w, 0], [w, h], [0, h]])
        x, y = transform(np.linalg.inv(self.camera), outline).round().astype(int).T.tolist()
        return max(0, x[0], x[3]), max(0, y[0], y[1]), min(w, x[1], x[2]), min(h, y[2], y[3])


class Stabiliser:
    """Compares each picture with the first, never with its neighbour, so errors do not add up."""

    def __init__(self, first: Array, mask: Array | None = None) -> None:
        self.size = first.shape[1], first.shape[0]
        self.pose = self._rest = Pose(self.size, _SAME)
        self.gain = 1.0  # the latest picture's contrast, against the first's
        self._patches = Patches(first, mask)
        self._unit = np.array(
            [[2, 0, -self.size[0]], [0, 2, -self.size[1]], [0, 0, max(self.size)]]
        )
        self._unit = self._unit / max(self.size)  # to about ±1, for a well-conditioned fit
        self._basis = _homography_basis(transform(self._unit, self._patches.points))
        bumps = _bumps(self._patches.points, self.size)
        self._bend_basis = np.einsum("ab,nk->nabk", np.eye(2), bumps).reshape(-1, 2, 2 * _KNOTS**2)

    @property
    def blind(self) -> bool:
        """The first picture shows too little to tell whether the camera moves."""
        return not len(self._patches)

    def follow(self, grey: Array) -> bool:
        """Update `pose`; or leave it and answer False, if this is not the same scene."""
        if self.blind:
            return False
        reduced = self._patches.reduce(grey)
        pose, share = self._fit(reduced, self.pose)
        if share < 0.6 and not self.pose.still:
            pose, share = max((pose, share), self._fit(reduced, self._rest), key=lambda fit: fit[1])
        if share < 0.6:
            retry = self._fit(reduced, self._after_knock(reduced))
            pose, share = max((pose, share), retry, key=lambda fit: fit[1])
        if share < 0.3:
            return False
        self.pose = pose
        return True

    def _after_knock(self, reduced: Array) -> Pose:
        """A first guess for a shift too large for the patches."""
        first, now = (cv2.pyrDown(p).astype(np.float32) for p in (self._patches.picture, reduced))
        window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
        shift, _ = cv2.phaseCorrelate(first - first.mean(), now - now.mean(), window)
        camera = np.eye(3)
        camera[:2, 2] = np.multiply(shift, 2 * self._patches.scale)
        return Pose(self.size, camera)

    def _fit(self, reduced: Array, pose: Pose) -> tuple[Pose, float]:
        """The pose that the patches agree on, and the share of them that do."""
        points, scale = self._patches.points, self._patches.scale
        for _ in range(4):
            guess = pose.to_picture(points)
            seen, gains = self._patches.find(reduced, guess)
            found = gains > 0
            if found.sum() < 8:
                return pose, 0.0
            self.gain = float(_middle(gains[found]))
            certainty = self._patches.certainty[found]
            moved = _lengths((seen - points)[found], certainty)
            if _middle(moved) < _STILL * scale / 2:
                return self._rest, np.count_nonzero(moved < scale) / len(points)
            pose, error = self._explain(seen[found], found, pose)
            if _middle(_lengths((seen - guess)[found], certainty)) < 0.7 * scale:
                break
        return pose, np.count_nonzero(error < scale) / len(points)

    def _explain(self, seen: Array, found: Array, pose: Pose) -> tuple[Pose, Array]:
        """A homography; and a smooth deformation too, if that explains much of the rest."""
        points, certainty = self._patches.points[found], self._patches.certainty[found]
        half = max(self.size) / 2
        shift = transform(np.linalg.inv(pose.camera), seen) - points
        step, error = _robust_fit(self._basis[found], shift, certainty, 1e-3)
        update = np.eye(3) + np.append(step / half, 0).reshape(3, 3)
        camera = pose.camera @ np.linalg.solve(self._unit, update @ self._unit)
        camera /= camera[2, 2]
        if _middle(error) > 0.12 * self._patches.scale and len(points) > 30:
            shift = transform(np.linalg.inv(camera), seen) - points
            bend, rest = _robust_fit(self._bend_basis[found], shift, certainty, 0.03)
            if _middle(rest) < 0.6 * _middle(error):
                return Pose(self.size, camera, bend.reshape(2, _KNOTS, _KNOTS)), rest
        return Pose(self.size, camera), error


def _robust_fit(
    basis: Array, shift: Array, certainty: Array, damping: float
) -> tuple[Array, Array]:
    """Reweighted least squares, to pass over patches on the wire; also each patch's error."""
    count = basis.shape[2]
    rows, weighted = basis.reshape(-1, count), certainty @ basis
    error = np.zeros(len(shift))
    for _ in range(3):
        weight = 1 / (1 + (error / (3 * _middle(error) + 0.05)) ** 2) ** 2
        left = (weighted * weight[:, None, None]).reshape(-1, count).T
        fit = np.linalg.solve(left @ rows + damping * np.eye(count), left @ shift.ravel())
        error = _lengths(shift - (rows @ fit).reshape(-1, 2), certainty)
    return fit, error


def _lengths(shift: Array, certainty: Array) -> Array:
    return np.sqrt(np.abs(np.einsum("ni,nij,nj->n", shift, certainty, shift)))


def _middle(values: Array) -> float:
    return np.sort(values)[len(values) // 2]  # np.median's checks cost more than this


def _homography_basis(points: Array) -> Array:
    """How each point moves with each of a homography's eight entries, near the identity."""
    x, y = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    across = [x, y, one, zero, zero, zero, -x * x, -x * y]
    down = [zero, zero, zero, x, y, one, -x * y, -y * y]
    return np.array([across, down]).transpose(2, 0, 1)


def _bump(at: Array, length: int) -> Array:
    knots = np.arange(_KNOTS, dtype=at.dtype)
    return np.exp(-0.5 * (at[:, None] * ((_KNOTS - 1) / length) - knots) ** 2)


def _bumps(points: Array, size: tuple[int, int]) -> Array:
    across, down = _bump(points[:, 0], size[0]), _bump(points[:, 1], size[1])
    return (down[:, :, None] * across[:, None]).reshape(len(points), _KNOTS**2)
