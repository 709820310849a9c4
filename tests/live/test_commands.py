import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from rich.console import Console

from surgeme.cli.live_view import panel


@contextmanager
def command(*args):
    line = [sys.executable, "-m", "surgeme", *map(str, args), "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def until_closed(client):
    client.recv(1)


def test_a_scripted_pair_ends_by_itself(run, reaches, write_table, tmp_path):
    table = write_table(tmp_path / "a.csv", "time,x (mm),y (mm),z (mm)", *reaches(50, 2)[:2])
    with command("replay", table, "--port", 0, "--speed", 20) as server:
        address = json.loads(server.stdout.readline())["address"]
        result = run("live", "--connect", address, "--record", tmp_path / "out", "--json")
        assert (result.exit_code, server.wait(20)) == (0, 0)
    *_, end = map(json.loads, result.stdout.splitlines())
    assert end["metrics"] == json.loads(run("metrics", end["recording"], "--json").stdout)


@pytest.mark.skipif(os.name == "nt", reason="signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_signals_lose_nothing(run, serve, igtl, tmp_path, name):
    address = serve([*igtl.line(), until_closed])
    with command("live", "--connect", address, "--record", tmp_path) as live:
        next(line for line in live.stdout if json.loads(line).get("messages") == 200)
        live.send_signal(getattr(signal, name))
        rest, status = live.stdout.readlines(), live.wait()
    (path,) = tmp_path.iterdir()
    assert json.loads(run("info", path, "--json").stdout)["streams"][0]["valid"] == 200
    if name != "SIGKILL":
        assert status == 0
        assert json.loads(rest[-1])["metrics"] == json.loads(run("metrics", path, "--json").stdout)


def test_plain_output_has_alerts_errors_and_closing_figures(run, serve, igtl):
    forces = [igtl.sensor("ati", i / 100, [0, 0, 2], unit=0) for i in range(50)]
    address = serve([*igtl.line(), forces[0][:-1] + b"\1", *forces])
    options = ("--force-threshold", 5, "--force-unit", "lbf", "--rename", "tool=left", "--wait", 0)
    result = run("live", "--connect", address, *options)
    assert "Alert: ati is above 5 N" in result.stdout
    assert any(
        line.startswith("left") and "path_length" in line for line in result.stdout.split("\n")
    )
    assert "fails its checksum" in result.stderr
    assert "250 messages were used, and 1 left out" in result.stderr


def test_the_view_keeps_names_as_text(followed, igtl):
    _, events = followed(
        [*igtl.line(), igtl.sensor("ati", 2, [9])], settings={"force_threshold": 5}
    )
    console = Console(record=True, width=80)
    update = events("update")[-1] | {"gesture": "G1", "confidence": 0.9}
    console.print(panel(update, {"G1": "[red]reach\x1b"}))
    text = console.export_text()
    assert all(words in text for words in ("[red]reach? (90%)", "ALERT", "9.00 N", "10.0 mm/s"))


def test_bad_input_is_explained(run, write_table, reaches, tmp_path):
    table = write_table(tmp_path / "a.csv", "time,x,y,z", *reaches(50, 1)[:2])
    with socket.socket() as ours:  # a port of the test's own, on which nothing answers
        ours.bind(("127.0.0.1", 0))
        port = ours.getsockname()[1]
        live = ("live", "--connect", f"127.0.0.1:{port}", "--wait", 0)
        cases = {
            live: "No server answered",
            (*live, "--model", table): "gesture model",
            (*live, "--duration", -1): "above 0",
            (*live, "--force-unit", "stone"): "not a unit",
            (*live, "--rename", "left"): "DEVICE=TOOL",
            (*live, "--record", table): "a.csv",
            ("live", "--connect", "127.0.0.1:port"): "HOST:PORT",
            ("replay", table, "--port", port): "Choose another",
            ("replay", table, "--port", port, "--speed", 0): "above 0",
        }
        for args, words in cases.items():
            result = run(*args)
            assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
