"""Every command and its library call, on simulated inputs of the usual size and of ten times that.

`python benchmarks/commands.py [WORD...]` times only the jobs whose names hold one of the words.
"""

import shutil
import sys
from functools import cached_property

import av
import numpy as np
import pandas as pd
from harness import best_of, command, scratch

import surgeme
from surgeme.io.export import write_motion
from surgeme.io.video.writer import write_video
from surgeme.pipeline.workers import workers
from surgeme.simulate import drilling_study, suturing_study
from surgeme.simulate.guidewire import SimulatedWire

SEED = 20_270  # used for nothing else


class Inputs:
    """Each is made when first asked for."""

    def __init__(self, scale):
        self.scale, self.folder = scale, scratch()

    @cached_property
    def study(self):
        """36 trials of about a minute, or 360."""
        with workers() as mapper:
            return suturing_study.write_study(scratch(), SEED, mapper, surgeons=9 * self.scale)

    @cached_property
    def trial(self):
        """Two tools at 30 Hz: 4 stitches, or 40."""
        folder = suturing_study.write_study(
            scratch(), SEED + 1, surgeons=1, repetitions=1, stitches=4 * self.scale
        )
        return next((folder / "motion").iterdir())

    @cached_property
    def drilling(self):
        """An NDI file and an ATI log of about a minute, or ten."""
        folder = drilling_study.write_study(
            scratch(), SEED, surgeons=1, repetitions=1, seconds=12 * self.scale
        )
        return next((folder / "ndi").iterdir()), next((folder / "ati").iterdir())

    @cached_property
    def pivot(self):
        study = self.drilling[0].parents[1]
        stream = next(iter(surgeme.read(study / "pivot.tsv").streams.values()))
        longer = stream.take(np.tile(np.arange(len(stream)), self.scale))
        time = np.arange(len(longer)) / 60
        write_motion(
            path := self.folder / "pivot.csv", {"a": surgeme.Stream(time, longer.channels)}
        )
        return path

    @cached_property
    def video(self):
        """768 × 640 pixels: 600 frames, or the same forwards and backwards for 6,000."""
        clip = SimulatedWire(SEED, skill=0.2, pace=0.6, seconds=20, fps=30, pixel_size=0.25)
        frames = list(clip)
        lengthened = (
            frame._replace(time=(turn * len(frames) + i) / 30)
            for turn in range(self.scale)
            for i, frame in enumerate(frames[:: -1 if turn % 2 else 1])
        )
        write_video(path := self.folder / "clip.mp4", lengthened, quality=23, preset="superfast")
        return path

    @cached_property
    def recogniser(self):
        surgeme.train_gestures(USUAL.study, path := self.folder / "gestures.model")
        return path

    @cached_property
    def model(self):
        surgeme.train_skill(USUAL.study, path := self.folder / "skill.model")
        return path

    def unlisted(self):
        return shutil.copytree(self.study / "motion", scratch() / "motion")


USUAL, LARGE = Inputs(1), Inputs(10)


def decode(path):
    with av.open(str(path)) as file:
        file.streams.video[0].cctx.thread_type = "AUTO"
        for _ in file.decode(video=0):
            pass


def job(name, function, *files, peer=None, **options):
    """The same work as a command's arguments and as a call. A callable gives a fresh path."""

    def fresh(value):
        return value() if callable(value) else value

    def arguments():
        flags = [word for key, value in options.items() for word in (f"--{key}", fresh(value))]
        return [*name.split(), *map(fresh, files), *flags]

    def call():
        return function(*map(fresh, files), **{key: fresh(value) for key, value in options.items()})

    return arguments, call, peer


def new(name):
    return lambda: scratch() / name


def table(i):
    return "pandas.read_csv", lambda: pd.read_csv(i.trial)


JOBS = {
    "info": lambda n, i: job(n, surgeme.info, i.trial, peer=table(i)),
    "convert": lambda n, i: job(n, surgeme.convert, i.trial, out=new("out"), peer=table(i)),
    "metrics": lambda n, i: job(n, surgeme.measure, i.trial, peer=table(i)),
    "init": lambda n, i: job(n, surgeme.init, i.unlisted),
    "analyze": lambda n, i: job(n, surgeme.analyze, i.study, out=new("out")),
    "track": lambda n, i: job(
        n, surgeme.track, i.video, out=new("t.csv"), peer=("decoding", lambda: decode(i.video))
    ),
    "calibrate": lambda n, i: job(n, surgeme.calibrate, i.pivot),
    "sync": lambda n, i: job(n, surgeme.sync, *i.drilling),
    "segment": lambda n, i: job(n, surgeme.segment, i.trial),
    "gestures train": lambda n, i: job(n, surgeme.train_gestures, i.study, out=new("m")),
    "gestures predict": lambda n, i: job(
        n, surgeme.predict_gestures, i.trial, model=USUAL.recogniser, out=new("l.csv")
    ),
    "gestures evaluate": lambda n, i: job(n, surgeme.evaluate_gestures, i.study, effort="quick"),
    "skill train": lambda n, i: job(n, surgeme.train_skill, i.study, out=new("m")),
    "skill evaluate": lambda n, i: job(n, surgeme.evaluate_skill, i.study),
    "skill progress": lambda n, i: job(n, surgeme.learning_progress, i.study, out=new("p.html")),
    "skill reliability": lambda n, i: job(n, surgeme.reliability, i.study),
    "score": lambda n, i: job(n, surgeme.score, i.trial, model=USUAL.model, out=new("s.html")),
    "demo": lambda n, i: job(n, surgeme.demo, out=new("demo")) if i is USUAL else None,
}


def row(name, inputs):
    if (found := JOBS[name](name, inputs)) is None:
        return
    arguments, call, peer = found
    cold = ""
    if inputs is USUAL:  # the first run after installing has to compile
        env = {"NUMBA_CACHE_DIR": str(scratch())}
        cold = f"{command(*arguments(), env=env)[0]:.2f}"
        warm, peak = command(*arguments(), env=env)
    else:
        warm, peak = command(*arguments())
    library = best_of(call, 3 if warm < 4 else 2 if inputs is USUAL and warm < 20 else 1)
    ratio = f"{library / best_of(peer[1]):.2f} × {peer[0]}" if peer else ""
    cells = (f"`{name}`", f"{inputs.scale}×", cold, f"{warm:.2f}", f"{library:.3f}", f"{peak:.0f}")
    print(f"| {' | '.join(cells)} | {ratio} |", flush=True)


def main(words=()):
    print("| Command | Input | Cold, s | Warm, s | Library, s | Peak MB | Library ÷ peer |")
    print("| --- | --: | --: | --: | --: | --: | --- |")
    for name in JOBS:
        if not words or any(word in name for word in words):
            row(name, USUAL)
            row(name, LARGE)


if __name__ == "__main__":
    main(sys.argv[1:])
