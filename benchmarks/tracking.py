"""The default tracker: accuracy on drawn clips and real pictures, then time and memory."""

from collections import deque
from itertools import combinations, islice

import av
import cv2
import numpy as np
from harness import best_of, data_folder, python, scratch, show

from surgeme.core.frames import Frame
from surgeme.io.video import open_video
from surgeme.io.video.writer import write_video
from surgeme.vision.hints import Hints
from surgeme.vision.tracker import track_wire

PLAIN = ("camera", "xray", "flat", "monitor", "hidden")
HARD = ("still", "shaky", "lowdose", "covered")
STILLS = {"insert": (1182, 191), "insert2": (821, 70), "insert3": (709, 89)}
TRACK = """
import sys
from surgeme.io.video import open_video
from surgeme.vision.hints import Hints
from surgeme.vision.tracker import track_wire
assert (track_wire(open_video(sys.argv[1]), Hints()).status != "lost").mean() > 0.95
"""


def picture(name):
    return cv2.imread(str(data_folder() / "video" / name), cv2.IMREAD_GRAYSCALE)


def clip(name):
    return data_folder() / f"video/clips/{name}.mp4"


def truth(name):
    table = np.loadtxt(clip(name).with_suffix(".truth.csv"), delimiter=",", skiprows=1)
    return table[:, 2:4], table[:, 4] > 0, table[:, 6:]


def track_clip(name):
    return track_wire(open_video(clip(name)), Hints(screen=name == "monitor"))


def tips_in(pictures, **hints):
    return track_wire((Frame(k / 20, p) for k, p in enumerate(pictures)), Hints(**hints)).tip


def path_length(tips):
    return np.nansum(np.linalg.norm(np.diff(tips, axis=0), axis=1))


def clips():
    for name in PLAIN + HARD:
        track, (tips, visible, steady) = track_clip(name), truth(name)
        errors, plain = np.linalg.norm(track.tip - tips, axis=1), name in PLAIN
        within = 100 * np.mean(errors[visible] <= 3)
        show(f"{name}: visible tips within 3 px (%)", within, "≥ 99.7" if plain else "≥ 98")
        show(f"{name}: mean error (px)", np.nanmean(errors[visible]), "≤ 0.5" if plain else "≤ 1")
        show(f"{name}: over 5 px wrong, yet not lost (%)", 100 * np.mean(errors > 5), "≤ 0.5")
        if not visible.all():
            lost = np.isnan(errors)
            show(f"{name}: covered frames marked lost (%)", 100 * lost[~visible].mean(), "≥ 90")
            returns = np.flatnonzero(visible[1:] & ~visible[:-1]) + 1
            wait = max(np.append(errors[k:] <= 3, True).argmax() for k in returns)
            show(f"{name}: frames until found again, at most", wait, "≤ 3")
        if steady.size:
            ratio = path_length(track.scene_tip) / path_length(steady)
            show(f"{name}: path without shake ÷ true path", ratio)


def altered_copies():
    """Frames 130 to 479 of clips, turned, scaled, inverted and made noisier."""
    rng = np.random.default_rng(0)
    changes = {
        "turned 35°": (35, 1.0, lambda grey: grey),
        "upside down, inverted": (180, 1.0, lambda grey: 255 - grey),
        "at 0.7 of the size": (0, 0.7, lambda grey: grey),
        "half the contrast, more noise": (
            0,
            1.0,
            lambda grey: cv2.convertScaleAbs(grey / 2 + 2 * rng.standard_normal(grey.shape, "f4")),
        ),
    }
    for name in ("camera", "xray", "covered"):
        frames = [frame.grey.copy() for frame in islice(open_video(clip(name)), 130, 480)]
        tips, visible = (column[130:480] for column in truth(name)[:2])
        size = frames[0].shape[::-1]
        for title, (angle, scale, change) in changes.items():
            move = cv2.getRotationMatrix2D(np.divide(size, 2).tolist(), angle, scale)
            moved = (cv2.warpAffine(g, move, size, borderMode=cv2.BORDER_REFLECT) for g in frames)
            if scale < 1:  # a mirrored border would hold mirrored wires
                moved = (cv2.warpAffine(g, move, size) for g in frames)
            found = tips_in(map(change, moved))
            errors = np.linalg.norm(found - tips @ move[:, :2].T - move[:, 2], axis=1)
            show(f"{name}, {title}: within 3 px (%)", 100 * np.mean(errors[visible] <= 3))


def real_pictures():
    frames = [picture(f"real/phantom-camera/{k}.jpg") for k in range(10)]
    table = data_folder() / "video/real/phantom-camera.tips.csv"
    labels = {int(k): tip for k, *tip in np.loadtxt(table, delimiter=",", skiprows=1)}

    def misses(kept):
        tips = zip(kept, tips_in([frames[k] for k in kept]), strict=True)
        return sum(not np.linalg.norm(tip - labels[k]) <= 4 for k, tip in tips if k in labels)

    show("Real frames: labelled tips over 4 px off, of 8", misses(range(10)), "≤ 1")
    show(
        "The same, in the worst eight of the ten",
        max(map(misses, combinations(range(10), 8))),
        "≤ 1",
    )
    empty = picture("backgrounds/flat.jpg")
    for name, tip in STILLS.items():
        found = tips_in([picture(f"real/flat-aorta/{name}.jpg")], empty=empty)
        show(f"Real still {name}: error (px)", float(np.linalg.norm(found - tip)), "≤ 6")
    show("Tips in the empty still", np.isfinite(tips_in([empty], empty=empty)[:, 0]).sum(), "0")
    scenes = [picture(f"backgrounds/{name}") for name in ("camera.png", "xray.png", "flat.jpg")]
    tips = np.concatenate([tips_in([scene] * 20) for scene in scenes])
    show("Tips in three empty scenes, with no hint", np.isfinite(tips[:, 0]).sum(), "0")
    xray = picture("real/phantom-xray.png")
    empty = cv2.resize(scenes[1], xray.shape[::-1], interpolation=cv2.INTER_AREA)
    error = np.linalg.norm(tips_in([xray], empty=empty) - (220, 244))
    show("Real X-ray, given the empty picture: error (px)", float(error))


def speed():
    def decode():
        for name in PLAIN:
            with av.open(clip(name)) as container:
                container.streams.video[0].cctx.thread_type = "AUTO"
                deque(container.decode(video=0), maxlen=0)

    bare, tracked = best_of(decode, 2), best_of(lambda: [track_clip(name) for name in PLAIN], 2)
    show("The plain five: bare decoding (s)", bare)
    show("The plain five: tracking ÷ bare decoding", tracked / bare, "≤ 2")


def memory():
    """A 1080p video, and the same played to and fro for ten times as long."""
    frames = islice(open_video(clip("camera")), 100, 340)
    frames = [frame.grey[120:].copy() for frame in frames]
    folder = scratch()
    for times in (1, 10):
        played = (frames + frames[::-1]) * times
        large = (cv2.resize(grey, (1920, 1080)) for grey in played[: len(frames) * times])
        path = folder / f"{times}.mp4"
        write_video(path, (Frame(k / 20, g) for k, g in enumerate(large)), preset="ultrafast")
        show(
            f"Peak memory, {len(frames) * times} frames of 1080p (MB)",
            python("-c", TRACK, path)[1],
            "< 1000",
        )


def main():
    clips()
    altered_copies()
    real_pictures()
    speed()
    memory()


if __name__ == "__main__":
    main()
