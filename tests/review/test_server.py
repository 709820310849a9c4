import socket
import sys

import httpx
import numpy as np
import pytest

from surgeme.io.labels import read_labels
from surgeme.io.study import read_study
from surgeme.pipeline.results import Trace
from surgeme.review.plots import DETAIL_POINTS, between
from surgeme.review.snapshot import trial_id


def edit(key="rating", value=5):
    change = {"trials": [trial_id("a")], "key": key, "value": value}
    return {"page": "study", "tab": "t", "seen": 0, "title": "Edit", "changes": [change]}


@pytest.fixture
def client(reaches, serve):
    """It reaches only this test's own server, whatever the headers below claim."""
    origin = serve(reaches).removesuffix("/token/")
    options = {"trust_env": False, "follow_redirects": True, "timeout": 60}
    with httpx.Client(base_url=origin, **options) as client:
        yield client


@pytest.mark.parametrize(
    ("prefix", "headers"),
    [
        ("", {}),
        ("/wrong", {}),
        ("/tokens", {}),
        ("/tökén", {}),
        ("/token", {"Host": "other.example:8000"}),
        ("/token", {"Host": "127.0.0.1.other.example"}),
        ("/token", {"Origin": "http://other.example"}),
        ("/token", {"Origin": "http://127.0.0.1:9000"}),
        ("/token", {"Origin": "null"}),
        ("/token", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}),
        ("/token", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}),
    ],
)
def test_strangers_can_neither_read_nor_change(client, reaches, prefix, headers):
    for path in ("/", "/api/study", "/results/report.html"):
        assert client.get(prefix + path, headers=headers).status_code == 403
    assert client.post(f"{prefix}/api/edit", json=edit(), headers=headers).status_code == 403
    assert read_study(reaches).trials[0].rating is None


def test_the_page_itself_can_do_both(client, reaches):
    own = {"Origin": str(client.base_url).rstrip("/"), "Sec-Fetch-Site": "same-origin"}
    assert client.post("/token/api/edit", json=edit(), headers=own).status_code == 200
    assert client.get("/token/api/study", headers=own).json()["trials"][0]["rating"] == 5
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    page = client.get("/token", headers=link)
    assert page.status_code == 200 and "set-cookie" not in page.headers
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize(
    "path",
    ["trials.csv", "a.csv", "%2e%2e/app.py", "results/..%2ftrials.csv", "results/own.txt", "docs"],
)
def test_no_other_file_is_served(client, reaches, path):
    (reaches / "surgeme-results").mkdir()
    (reaches / "surgeme-results" / "own.txt").write_text("private")
    assert client.get(f"/token/{path}").status_code in (404, 422)


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("ratin", 5, "Did you mean 'rating'"),
        ("rating", "high", "valid number"),
        ("labels", [[2, 1, "x"]], "end before it starts"),
        ("added", {"video": "../other.mp4"}, "in the study's folder"),
    ],
)
def test_a_bad_edit_is_refused_in_words(client, key, value, words):
    answer = client.post("/token/api/edit", json=edit(key, value))
    assert answer.status_code == 400 and words in answer.json()["error"]


def test_a_broken_trial_gives_its_reason(client, reaches):
    (reaches / "a.csv").write_text("time,x,y\n0,1,1\n1,oops,2\n2,3,3\n")
    (reaches / "b.csv").unlink()
    job = {"state": "running"}
    while job["state"] == "running":
        job = client.get(f"/token/api/trials/{trial_id('a')}/news").json()["job"]
    assert job["error"].startswith("a.csv, line 3")
    states = client.get("/token/api/states", params={"id": [*map(trial_id, "abc")]}).json()
    assert [own["state"] for own in states.values()] == ["failed", "file missing", "not measured"]


def test_the_sheet_can_be_edited_while_the_app_runs(client, reaches):
    assert len(client.get("/token/api/study").json()["trials"]) == 4
    (reaches / "trials.csv").write_text("trial,surgeon,motion\nb,Bob,b.csv\n")
    assert len(client.get("/token/api/study").json()["trials"]) == 1
    assert "no longer" in client.get(f"/token/api/trials/{trial_id('a')}").json()["error"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_full_disk_leaves_the_last_good_state(reaches, launch):
    import resource

    process, url = launch(reaches)
    usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    many = [[n / 200, (n + 1) / 200, "a long name for a gesture"] for n in range(1500)]
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        assert client.post("api/edit", json=edit("labels", [[0, 1, "kept"]])).status_code == 200
        # No room for the journal; none for the labels file; then none for the database alone.
        for room in (0, 40_000, 100_000):
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, usual[1]))
            answer = client.post("api/edit", json=edit("labels", many))
            assert answer.status_code == 507 and "disk has room" in answer.json()["error"]
            assert read_labels(read_study(reaches).trials[0].files["labels"]).labels == ["kept"]
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)
        assert client.post("api/edit", json=edit("labels", many)).status_code == 200
    assert len(read_labels(read_study(reaches).trials[0].files["labels"])) == len(many)


def test_the_command_refuses_a_busy_port_and_a_missing_folder(reaches, run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("review", reaches, "--no-browser", "--port", taken.getsockname()[1])
    assert done.exit_code == 2 and "is in use" in done.stderr
    assert run("review", reaches / "absent").exit_code == 2


def test_thinning_keeps_peaks_and_gaps():
    time = np.arange(100_000) / 100
    force, speed, position = np.zeros(len(time)), np.ones(len(time)), np.ones((len(time), 3))
    force[30_001], speed[50_001], position[50_001] = 9, np.nan, np.nan
    thin = between(Trace(time, position, speed, force, None, "mm", "N"), 100, 900)
    assert len(thin.time) <= DETAIL_POINTS and thin.time[0] <= 100
    assert thin.force.max() == 9 and np.isnan(thin.position[:, 0]).sum() == 1
