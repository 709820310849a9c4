"""The web app in headless Chromium: stepping, seeking, and opening long trials and large studies.

Steps and seeks are timed inside the page, from the key or click until the frame is drawn.
"""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from statistics import median
from time import perf_counter
from unittest.mock import patch

import av
import numpy as np
from harness import data_folder, scratch, show
from playwright.sync_api import sync_playwright

import surgeme
from surgeme.core.stream import Stream
from surgeme.io.export import write_motion
from surgeme.io.video.writer import write_video
from surgeme.review.snapshot import trial_id
from surgeme.simulate.guidewire import SimulatedWire

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
SHORT, LONG = 30, 7200  # seconds
STOPWATCH = """() => {
  const canvas = document.querySelector("canvas[data-frame]");
  let began, before;
  window.ended = () => {};
  for (const event of ["keydown", "pointerdown"]) {
    addEventListener(event, () => {
      [began, before] = [performance.now(), canvas.dataset.frame];
      window.lap = new Promise((resolve) => (window.ended = resolve));
    }, true);
  }
  const drawn = () => canvas.dataset.frame !== before && window.ended(performance.now() - began);
  new MutationObserver(drawn).observe(canvas, { attributeFilter: ["data-frame"] });
}"""
OWN_PLAYER = """async (shares) => {
  const video = document.querySelector("video");
  const event = (name) => new Promise((done) => video.addEventListener(name, done, { once: true }));
  video.pause();
  if (!video.readyState) await event("loadedmetadata");
  const laps = [];
  for (const share of shares) {
    const began = performance.now();
    video.currentTime = share * video.duration;
    await event("seeked");
    laps.push(performance.now() - began);
  }
  return laps;
}"""


@contextmanager
def served(folder):
    command = [sys.executable, "-m", "surgeme", "review", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.kill()


def study(rows, columns):
    folder = scratch()
    lines = [f"trial,surgeon,{columns}", *rows]
    (folder / "trials.csv").write_text("\n".join(lines) + "\n")
    return folder


def laps(page, shares, steps=15):
    """Seeks come first, while the fewest frames are ready."""
    page.evaluate(STOPWATCH)
    box = page.get_by_label("Timeline:").bounding_box()
    seeks, keys = [], []
    for share in shares:
        page.mouse.click(140 + share * (box["width"] - 200), box["y"] + 10)
        seeks.append(page.evaluate("lap"))
    for key in ["ArrowRight"] * steps + ["ArrowLeft"] * 2 * steps:
        page.keyboard.press(key)
        keys.append(page.evaluate("lap"))
    return keys, seeks


def show_laps(what, times, target):
    show(f"{what}: median (ms)", median(times), target)
    show("  95th percentile", float(np.percentile(times, 95)), target)
    show(f"  slowest of {len(times)}", float(max(times)))


def stepping(page, shares):
    clips = sorted((data_folder() / "video" / "clips").glob("*.mp4"))
    steps, seeks, own, cold = [], [], [], []
    with served(study([f"{clip.stem},S,{clip}" for clip in clips], "video")) as url:

        def visit(clip):
            page.goto("about:blank")
            page.goto(f"{url}#/trial/{trial_id(clip.stem)}")
            page.locator(".stage[aria-busy=false] canvas[data-frame='0']").wait_for()

        for clip in clips:
            visit(clip)
            for times, more in zip((steps, seeks), laps(page, shares), strict=True):
                times += more
            page.goto(clip.as_uri())
            own += page.evaluate(OWN_PLAYER, shares[:8])
        for clip, share in zip(clips, shares, strict=False):  # by now each has been closed
            visit(clip)
            cold += laps(page, [share], steps=0)[1]
    show_laps("Frame step", steps, "< 50")
    show_laps("Random seek", seeks, "< 300")
    show_laps("First seek in a reopened clip, with no frame ready", cold, "< 300")
    show("Median seek ÷ that of the browser's own player", median(seeks) / median(own))


def motion_study(seconds):
    folder, time = study(["a,S,a.csv"], "motion"), np.arange(seconds * 30) / 30
    position = 40 * np.sin(time[:, None] * [0.9, 1.3, 0.4]) * np.cos(time[:, None] / 7)
    stream = Stream(time, {"position": position.round(3)}, {"position": "mm"})
    write_motion(folder / "a.csv", {"tool": stream})
    return folder


def video_study(seconds, wire):
    """The simulated clip, joined end to end without encoding it again."""
    folder = study(["a,S,a.mp4"], "video")
    write_video(folder / "clip.mp4", wire, quality=28)
    with av.open(folder / "a.mp4", "w") as joined:
        for repeat in range(round(seconds / wire.seconds)):
            with av.open(folder / "clip.mp4") as clip:
                source = clip.streams.video[0]
                if not repeat:
                    stream = joined.add_stream_from_template(source)
                shift = round(repeat * wire.seconds / source.time_base)
                for packet in filter(lambda packet: packet.size, clip.demux(source)):
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    joined.mux(packet)
    return folder


def track_by_repeating(folder, seconds, wire):
    """Tracking two hours takes minutes and is not what is timed, so the truth stands in for it."""
    count, truth = round(seconds * wire.fps), wire.truth
    rows = np.arange(count) % len(truth)
    names = ("tip", "confidence", "manual", "shape", "to_scene")
    arrays = {name: getattr(truth, name)[rows] for name in names}
    track = replace(truth, time=np.arange(count) / wire.fps, **arrays)
    cache = {"SURGEME_CACHE": str(folder / "surgeme-results" / ".surgeme-cache")}
    tracker = patch("surgeme.vision.tracker.track_wire", return_value=track)
    with tracker, patch.dict("os.environ", cache):
        surgeme.analyze(folder, jobs=1)


def opening(page, folder, address, ready, then=None):
    """Seconds from the command, and from the browser's first request, until `ready` shows."""
    page.goto("about:blank")
    launched = perf_counter()
    with served(folder) as url:
        asked = perf_counter()
        page.goto(url + address)
        page.wait_for_function("all => all.every((s) => document.querySelector(s))", arg=ready)
        times = perf_counter() - np.array([launched, asked])
        if then:
            then()
    return times


def compare(what, small, large):
    show(f"{what}: from the command (s)", float(large[0]))
    show("  ÷ a small one", float(large[0] / small[0]), "≤ 3")
    show("  ÷ a small one, in the browser alone", float(large[1] / small[1]), "≤ 3")


def openings(page, shares):
    trial = f"#/trial/{trial_id('a')}"
    picture, plots = 'canvas[data-frame="0"]', '[aria-label*="Speed,"], [aria-label$=" Speed"]'
    folders = [motion_study(seconds) for seconds in (SHORT, LONG)]
    opening(page, motion_study(SHORT), trial, [plots])  # so that no kernel is left to compile
    for visit in ("first", "later"):
        times = [opening(page, folder, trial, [plots]) for folder in folders]
        compare(f"Two hours of motion, {visit} visit, to plots", *times)

    wire = SimulatedWire(seed=1, skill=0.8, seconds=5)
    folders = [video_study(seconds, wire) for seconds in (SHORT, LONG)]
    times = [opening(page, folder, trial, [picture]) for folder in folders]
    compare("Two hours of video, untracked, to its picture", *times)
    for folder, seconds in zip(folders, (SHORT, LONG), strict=True):
        track_by_repeating(folder, seconds, wire)

    def step_through():
        page.locator(".stage[aria-busy=false]").wait_for()
        steps, seeks = laps(page, shares)
        show_laps("Frame step in two hours", steps, "< 50")
        show_laps("Random seek in two hours", seeks, "< 300")

    ready = [picture, plots, '[aria-label*="Tracking"]']
    small = opening(page, folders[0], trial, ready)
    large = opening(page, folders[1], trial, ready, step_through)
    compare("Two hours of video, tracked, to overlay and plots", small, large)

    motion, times = motion_study(SHORT) / "a.csv", []
    for count in (10, 1000):
        folder = study([f"t{n},S{n % 50},t{n}.csv" for n in range(count)], "motion")
        for n in range(count):
            shutil.copy(motion, folder / f"t{n}.csv")
        times.append(opening(page, folder, "", ["tbody tr:nth-child(10) .pill"]))
    compare("1,000 trials, to the table and its states", *times)


def main():
    shares = np.random.default_rng(0).permutation(np.linspace(0.05, 0.95, 15)).tolist()
    shares.append(0.55)  # with room to step both ways
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET.split())
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        for part in (stepping, openings):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(page, shares)


if __name__ == "__main__":
    main()
