"""Many trials: growth with their number, the gain from a second core, and the cache."""

from harness import command, scratch, show, timed

import surgeme
from surgeme.pipeline.workers import workers
from surgeme.simulate import guidewire_study, suturing_study


def growth():
    seconds = {}
    for surgeons in (20, 200):
        with workers() as mapper:
            study = suturing_study.write_study(
                scratch(), 1, mapper, surgeons=surgeons, repetitions=5, stitches=2
            )
        out = scratch()
        seconds[surgeons], peak = command("analyze", study, "--out", out)
        show(f"analyze {5 * surgeons} simulated suturing trials, s", seconds[surgeons])
        show("  peak MB", peak)
        show("  report.html, MB", (out / "report.html").stat().st_size / 1e6)
    show("1,000 trials ÷ 100", seconds[200] / seconds[20], "≤ 11")
    one, two = (timed(lambda n=jobs: surgeme.analyze(study, jobs=n)) for jobs in (1, 2))
    show("per-trial work on those 1,000: one process ÷ two", one / two, "≥ 1.7")


def rerun():
    with workers() as mapper:
        study = guidewire_study.write_study(scratch(), 1, mapper)
    command("track", next((study / "video").iterdir()), "--out", scratch() / "warm.csv")
    out = scratch()
    first, second = (command("analyze", study, "--out", out)[0] for _ in range(2))
    show("analyze 48 simulated videos, s", first)
    show("again with nothing changed ÷ that", second / first, "≤ 0.1")


def main():
    growth()
    rerun()


if __name__ == "__main__":
    main()
