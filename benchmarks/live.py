"""Live use: four tools at 1 kHz. Messages lost, the delay to the output, and memory over time.

`python benchmarks/live.py [SECONDS]`. This process sends messages packed by pyigtl, and reads the
JSON lines of `surgeme live`, so the delay includes the connection and the pipe. Not on Windows.
"""

import json
import socket
import subprocess
import sys
from threading import Thread
from time import perf_counter, sleep

import numpy as np
import pyigtl
from harness import best_of, scratch, show

import surgeme
from surgeme.core.settings.gestures import GestureSettings
from surgeme.gestures.recogniser import make_recogniser
from surgeme.live.events import Reporter
from surgeme.live.igtl.framing import Framer
from surgeme.live.intake import Intake
from surgeme.pipeline.gestures import save_recogniser

TOOLS, RATE = ("a", "b", "c", "d"), 1000


def positions(time, seed):
    """Simulated: circles that widen and narrow every two seconds, with a tracker's noise."""
    radius = 20 + 10 * np.sin(np.pi * time / 2)
    circle = np.column_stack([radius * np.cos(3 * time), radius * np.sin(3 * time), 100 + 0 * time])
    return circle + np.random.default_rng(seed).normal(0, 0.1, circle.shape)


def frames(seconds):
    time = np.arange(seconds * RATE) / RATE
    poses = np.tile(np.eye(4), (len(time), len(TOOLS), 1, 1))
    for i in range(len(TOOLS)):
        poses[:, i, :3, 3] = positions(time, i)
    return [
        b"".join(pyigtl.TransformMessage(own[i], 1e9 + t, n).pack() for i, n in enumerate(TOOLS))
        for t, own in zip(time.tolist(), poses, strict=True)
    ]


def model_file(folder):
    time = np.arange(1200) / 30
    labels = [surgeme.Segment(t, t + 2, "narrow" if t % 4 else "wide") for t in range(0, 40, 2)]
    streams = {
        tool: surgeme.Stream(time, {"position": positions(time, i)}, {"position": "mm"})
        for i, tool in enumerate(TOOLS)
    }
    recording = surgeme.Recording(streams, {"gesture": surgeme.Segments(labels)})
    model = make_recogniser(GestureSettings(causal=True, effort="quick")).fit([recording] * 2)
    save_recogniser(model, folder / "model")
    return folder / "model"


def usage(process):
    """Megabytes in memory."""
    done = subprocess.run(["ps", "-o", "rss=", "-p", str(process.pid)], capture_output=True)
    return int(done.stdout) / 1024


def send(server, script, sent):
    with server.accept()[0] as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        start = perf_counter()
        for i, frame in enumerate(script):
            sleep(max(0, start + i / RATE - perf_counter()))
            sent.append(perf_counter())
            client.sendall(frame)


def session(script, folder):
    server, sent, shown, memory = socket.create_server(("127.0.0.1", 0)), [], [], []
    sender = Thread(target=send, args=(server, script, sent), daemon=True)
    sender.start()
    options = ["--record", folder, "--model", model_file(folder), "--wait", "0", "--json"]
    address = f"127.0.0.1:{server.getsockname()[1]}"
    line = [sys.executable, "-m", "surgeme", "live", "--connect", address, *options]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as live:
        reader = Thread(target=lambda: shown.extend((perf_counter(), t) for t in live.stdout))
        reader.start()
        while sender.is_alive() and live.poll() is None:
            memory.append(usage(live))
            sender.join(2)
        reader.join()
    return np.array(sent), [(at, json.loads(text)) for at, text in shown], memory


def decoding(script):
    """Times faster than pyigtl, which checks no CRC and makes no quaternion."""
    data = b"".join(script)

    def ours():
        framer, intake = Framer(), Intake(Reporter(None), {}, {})
        for at in range(0, len(data), 2**16):
            intake.take((0.0, message) for message in framer.feed(data[at : at + 2**16]))

    def theirs():
        for at in range(0, len(data), 106):
            header = pyigtl.MessageBase.parse_header(data[at : at + 58])
            message = pyigtl.MessageBase.create_message(header["message_type"])
            message.unpack(header, data[at + 58 : at + 106])

    return best_of(theirs) / best_of(ours)


def main(seconds=60):
    script = frames(seconds)
    sent, events, memory = session(script, scratch())
    updates = [(at, event) for at, event in events if event["event"] == "update"]
    counts = np.array([event["messages"] for _, event in updates])
    total = len(TOOLS) * len(script)
    first = counts.searchsorted(np.arange(1, total + 1))
    delays = 1e3 * (np.array([*(at for at, _ in updates), np.inf])[first] - sent.repeat(len(TOOLS)))
    end = events[-1][1]
    recorded = sum(stream["valid"] for stream in surgeme.info(end["recording"])["streams"])
    closing = {r["tool"]: r["value"] for r in end["metrics"] if r["metric"] == "path_length"}
    running = updates[-1][1]["tools"]
    apart = max(abs(running[tool]["path_length"] / closing[tool] - 1) for tool in TOOLS)
    show(f"Messages lost of {total:,}, in {seconds} s", total - recorded, "0")
    show("From sending to output, median (ms)", float(np.median(delays)))
    show("From sending to output, 99th percentile (ms)", float(np.percentile(delays, 99)), "< 20")
    show("From sending to output, longest (ms)", float(delays.max()))
    for share in (0.25, 0.5, 0.75, 1):
        show(
            f"Memory after {share:.0%} of the run (MB)",
            memory[int(share * len(memory)) - 1],
            "flat",
        )
    show("Last running path length against the closing one (% apart)", 100 * apart)
    show("Decoding, times faster than pyigtl", decoding(script[:5000]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
