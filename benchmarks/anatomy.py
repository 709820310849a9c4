"""Collisions, the `auto` lumen and the papers' trackers, on the clips with known truth.

Run all of it, or name parts: python benchmarks/anatomy.py collisions lumen papers
"""

import sys

import numpy as np
import pandas as pd
from harness import data_folder, scratch, show

import surgeme
from surgeme.io.pictures import read_mask
from surgeme.io.video import open_video
from surgeme.vision.followers import FOLLOWERS

PLAIN = ("camera", "xray", "flat", "monitor", "hidden")
HARD = ("still", "shaky", "lowdose", "covered")
NEAR, ASTRAY = 3, 5  # pixels: a tip that counts as right, and one that a person would correct
CACHE = scratch()


def clip(name, suffix="mp4"):
    return data_folder() / "video" / "clips" / f"{name}.{suffix}"


def truth(name):
    return pd.read_csv(clip(name, "truth.csv"))


def track(name, **options):
    return surgeme.track(clip(name), cache=CACHE, **options)


def events(flags):
    return np.flatnonzero(np.diff(np.r_[0, flags, 0])).reshape(-1, 2)


def matched(true, found):
    """True and found events paired one to one, wherever they share a frame."""
    free = list(map(tuple, found))
    for start, end in true:
        if match := next((e for e in free if e[0] < end and start < e[1]), None):
            free.remove(match)
    return len(found) - len(free)


def collisions():
    totals = np.zeros(3, int)
    for name in PLAIN + HARD:
        table = track(name, lumen=clip(name, "lumen.png"), screen=name == "monitor")
        true, found = events(truth(name).collision), events(table.collision)
        counts = matched(true, found), len(true), len(found)
        show(f"{name}: collisions matched, true, found", "{}, {}, {}".format(*counts))
        totals += counts
    show("Collisions given the lumen, event F1", 2 * totals[0] / totals[1:].sum(), "≥ 0.95")


def lumen():
    file = scratch() / "lumen.png"
    track("flat", lumen="auto", save_lumen=file)
    found, true = (
        read_mask(file),
        read_mask(data_folder() / "video/real/flat-aorta/vessel_mask.jpg"),
    )
    true[:, :26] = true[:, [26]]  # the author's mask has a false strip at the left edge
    dice = 2 * (found & true).sum() / (found.sum() + true.sum())
    show("`auto` lumen on flat, Dice", dice, "≥ 0.97")
    for name in ("camera", "still", "shaky", "covered", "xray", "hidden", "lowdose"):
        try:
            track(name, lumen="auto")
            answer = "a lumen"
        except surgeme.InputError:
            answer = "asks for a mask"
        show(f"`auto` lumen on {name}", answer, "asks for a mask")


def papers():
    """Each starts at the true tip. An ideal operator restarts it whenever it is lost or astray,
    and the frames that the operator had to mark count as misses."""
    rows = []
    for name in PLAIN:
        true = truth(name)
        tips, visible = true[["x", "y"]].to_numpy(), true.visible.to_numpy(bool)
        attended = _attended(name, tips, visible)
        for method, errors in attended.items():
            alone = track(name, method=method, tip=tuple(tips[0]))[["x", "y"]].to_numpy()
            unattended = np.linalg.norm(alone - tips, axis=1)[visible]
            restarts = np.sum(~(errors <= ASTRAY))
            rows.append((method, np.mean(unattended <= NEAR), np.mean(errors <= NEAR), restarts))
    table = pd.DataFrame(rows, columns=["method", "unattended", "restarted", "restarts"])
    for method, own in table.groupby("method", sort=False):
        for column in ("unattended", "restarted"):
            low, mean, high = 100 * own[column].agg(["min", "mean", "max"])
            show(f"{method}, {column}: % within 3 px", f"{mean:.0f} ({low:.0f}–{high:.0f})")
        show(f"{method}: restarts over the five clips", own.restarts.sum())


def _attended(name, tips, visible):
    followers, errors = {}, {method: [] for method in FOLLOWERS}
    for (_, grey), tip, seen in zip(open_video(clip(name)), tips, visible, strict=True):
        for method, start in FOLLOWERS.items():
            if method not in followers:
                followers[method] = start(grey, tip)
            elif seen:
                found = followers[method].follow(grey)
                errors[method].append(np.linalg.norm(found[0] - tip) if found else np.nan)
                if not errors[method][-1] <= ASTRAY:
                    followers[method] = start(grey, tip)
    return {method: np.array(own) for method, own in errors.items()}


def main(parts=()):
    for part in (collisions, lumen, papers):
        if not parts or part.__name__ in parts:
            part()


if __name__ == "__main__":
    main(sys.argv[1:])
