"""Reading and measuring against NumPy's reader, and what noise does to path and jerk."""

import numpy as np
from harness import best_of, command, jigsaws, python, scratch, show

import surgeme


def speed():
    study = jigsaws("Suturing")
    files = [trial.files["motion"] for trial in surgeme.load_study(study).trials]
    files = [file for file in files if file.exists()]
    peer = best_of(lambda: [np.loadtxt(file) for file in files], 5)
    show("numpy.loadtxt of Suturing, s", peer)
    show("read it ÷ that", best_of(lambda: [surgeme.read(file) for file in files], 5) / peer)
    ours = best_of(lambda: [surgeme.measure(file) for file in files], 5)
    show("read it and measure whole trials (four tools) ÷ that", ours / peer, "≤ 1")
    whole = min(command("analyze", study, "--out", scratch())[0] for _ in range(3))
    show("surgeme analyze ÷ that", whole / peer, "≤ 8")
    bare = min(python("-c", "import numpy")[0] for _ in range(9))
    show("--help ÷ import numpy", min(command("--help")[0] for _ in range(9)) / bare, "≤ 2")


def measured(time, position):
    recording = surgeme.Recording({"tip": surgeme.Stream(time, {"position": position})})
    return surgeme.measure(recording).set_index("metric")["value"]


def noisy_reaches(seconds, pause, axes, seed):
    """Path ÷ the truth, and jerk, at each rate."""
    rng = np.random.default_rng(seed)
    moves = rng.normal(size=(10, axes))
    moves *= 20 / np.linalg.norm(moves, axis=1, keepdims=True)
    for rate in (20, 30, 100):
        time = np.arange(round((10 * (seconds + pause) + pause) * rate) + 1) / rate
        share = np.clip((time[:, None] - pause - np.arange(10) * (seconds + pause)) / seconds, 0, 1)
        position = (10 * share**3 - 15 * share**4 + 6 * share**5) @ moves
        values = measured(time, position + rng.normal(0, 0.25, position.shape))
        yield values["path_length"] / 200, values["dimensionless_jerk"]


def accuracy():
    for seconds in (0.5, 1, 2):
        cases = [(pause, axes, seed) for pause in (0.5, 2) for axes in (2, 3) for seed in range(25)]
        paths, jerks = np.array([list(noisy_reaches(seconds, *case)) for case in cases]).T
        spread = 100 * (jerks.max(axis=0) / jerks.min(axis=0) - 1)
        show(f"{seconds} s reaches: worst path error, %", 100 * abs(paths - 1).max(), "≤ 5")
        show("  jerk's spread across rates: median, %", np.median(spread), "≤ 25")
        show("  runs within 25%, of 100", int((spread <= 25).sum()))
    rng = np.random.default_rng(0)
    still = [measured(np.arange(1800) / 30, rng.normal(0, 0.5, (1800, 2))) for _ in range(40)]
    show("still tip, 0.5 px of noise: worst speed, px/s", max(v["mean_speed"] for v in still))
    show("  speed peaks in 40 minutes", sum(v["speed_peaks"] for v in still))


def main():
    speed()
    accuracy()


if __name__ == "__main__":
    main()
