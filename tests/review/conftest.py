import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack

import numpy as np
import pytest
import uvicorn

from surgeme.io.video.writer import write_video
from surgeme.review.app import create_app
from surgeme.review.workspace import Workspace
from surgeme.simulate.guidewire import SimulatedWire

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(autouse=True)
def own_cache(monkeypatch):
    monkeypatch.delenv("SURGEME_CACHE", raising=False)


@pytest.fixture
def reaches(tmp_path):
    """A study of four trials, a to d, each a straight reach of ten seconds at 20 Hz."""
    time = np.arange(200) / 20
    share = time / time[-1]
    for length, name in enumerate("abcd", 1):
        x = 100 * length * (10 * share**3 - 15 * share**4 + 6 * share**5)
        rows = "".join(f"{t},{v:.5f},{v / 2:.5f},0\n" for t, v in zip(time, x, strict=True))
        (tmp_path / f"{name}.csv").write_text(f"time,x (mm),y (mm),z (mm)\n{rows}")
    (tmp_path / "trials.csv").write_text(
        "trial,surgeon,group,motion\n"
        "a,Ann,novice,a.csv\nb,Bob,novice,b.csv\nc,Cat,expert,c.csv\nd,Dan,expert,d.csv\n"
    )
    return tmp_path


@pytest.fixture(scope="session")
def wire():
    return SimulatedWire(seed=3, skill=0.9, seconds=3, collisions=0, numbered=True)


@pytest.fixture
def filmed(tmp_path, wire):
    """A study of two trials, a and b, from one camera."""
    write_video(tmp_path / "a.mp4", wire, preset="ultrafast")
    shutil.copy(tmp_path / "a.mp4", tmp_path / "b.mp4")
    (tmp_path / "trials.csv").write_text("trial,surgeon,video\na,Ann,a.mp4\nb,Bob,b.mp4\n")
    return tmp_path


@pytest.fixture
def serve():
    """From a folder to the address of its app, which runs in this process."""
    with ExitStack() as stack:

        def start(folder):
            workspace = Workspace(folder, processes=1)
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            config = uvicorn.Config(
                create_app(workspace, "token"), log_level="warning", lifespan="off"
            )
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(workspace.close)
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}/token/"

        yield start


@pytest.fixture
def launch():
    """From a folder to the real command's process, and the address that it prints."""
    with ExitStack() as stack:

        def start(folder):
            command = [sys.executable, "-m", "surgeme", "review", folder, "--no-browser"]
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return process, process.stdout.readline().split()[1]

        yield start


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=60_000)  # the first use of a kernel compiles it
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET.split())


class Tab:
    """A browser tab, driven as a user would."""

    def __init__(self, page):
        self.page = page

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def open_trial(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()
        self.settle()

    def settle(self):
        """Until the trial is tracked and measured."""
        self.page.locator(".stage[aria-busy=false]").wait_for()

    def saved(self):
        self.page.locator("#saved[data-state=Saved]").wait_for()

    def answer(self, words):
        self.page.locator("dialog input").first.fill(words)
        self.press("Enter")

    def metric(self, name):
        return self.page.locator(f'[data-metric$=":{name}"] td')

    def go_to_frame(self, frame):
        self.press("Home" + " Shift+ArrowRight" * (frame // 10) + " ArrowRight" * (frame % 10))
        self.page.locator(f'canvas[data-frame="{frame}"]').wait_for()

    def placing(self, size):
        """Where a picture of this size lies in its canvas: the corner, and the scale."""
        box = self.page.get_by_label("Video", exact=True).bounding_box()
        room = np.array([box["width"], box["height"]])
        scale = min(room / size)
        return (room - np.multiply(size, scale)) / 2, scale

    def click(self, size, *points):
        corner, scale = self.placing(size)
        box = self.page.get_by_label("Video", exact=True).bounding_box()
        for point in points:
            self.page.mouse.click(*(corner + np.add(point, 0.5) * scale + (box["x"], box["y"])))


@pytest.fixture
def visit(browser):
    """From an address to a new tab. No script may fail, break the policy, or leave the server."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(60_000)
    faults = []
    context.on("weberror", lambda event: faults.append(event.error.stack or repr(event.error)))
    context.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
    own = ("http://127.0.0.1:", "data:")
    context.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))

    def open_tab(url):
        page = context.new_page()
        page.goto(url)
        return Tab(page)

    yield open_tab
    context.close()
    assert faults == []
