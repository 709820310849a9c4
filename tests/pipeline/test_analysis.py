import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import surgeme
from surgeme.pipeline.analysis import measure_study
from surgeme.pipeline.cache import Cache


def measured(folder, cache, extra=(), **settings):
    """The results, and the names of the trials that were not in the cache."""
    redone = []

    def mapper(work, jobs):
        for job in jobs:
            redone.append(job[0].name)
            yield work(job)

    study = surgeme.load_study(folder, settings=settings)
    return measure_study(study, extra, Cache(cache), mapper), redone


def test_only_what_changed_is_redone(plain_study, tmp_path):
    study, cache = plain_study(tmp_path / "study", 2), tmp_path / "cache"
    first, redone = measured(study, cache)
    assert len(redone) == 4
    again, redone = measured(study, cache, analysis={"alpha": 0.01})
    assert redone == []
    assert_frame_equal(again.metrics, first.metrics)
    assert again.trials[0].quality == first.trials[0].quality
    assert np.array_equal(
        again.trials[0].traces["tool"].speed, first.trials[0].traces["tool"].speed
    )

    (study / "s0_trial1.csv").write_bytes((study / "s1_trial1.csv").read_bytes())
    assert measured(study, cache)[1] == ["s0_trial1"]
    assert len(measured(study, cache, smoothing=3)[1]) == 4
    for entry in cache.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert len(measured(study, cache)[1]) == 4


def test_an_added_metric_is_redone_when_it_changes(plain_study, tmp_path):
    study = plain_study(tmp_path / "study", 1, 1)

    def scaled(factor):
        return [surgeme.metric("scaled", unit="s")(lambda window: factor * window.duration)]

    runs = [measured(study, tmp_path / "cache", scaled(factor)) for factor in (1, 1, 2)]
    assert [len(redone) for _, redone in runs] == [1, 0, 1]
    assert [results.trials[0].rows[-1].value for results, _ in runs] == [7, 7, 14]


def test_a_run_resumes_where_it_was_stopped(plain_study, tmp_path):
    study = plain_study(tmp_path / "study", 2)

    def stop(task, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        measure_study(surgeme.load_study(study), cache=Cache(tmp_path / "cache"), progress=stop)
    assert measured(study, tmp_path / "cache")[1] == ["s1_trial2"]


def test_the_report_is_written_again_only_if_it_would_differ(plain_study, tmp_path):
    study, out = plain_study(tmp_path / "study", 2, 1), tmp_path / "out"
    report = surgeme.analyze(study, out).report
    written = report.stat().st_mtime_ns
    assert surgeme.analyze(study, out).report.stat().st_mtime_ns == written
    (out / "metrics.csv").unlink()
    surgeme.analyze(study, out)
    assert (out / "metrics.csv").exists()
    sheet = study / "trials.csv"
    sheet.write_text(sheet.read_text().replace("novice", "resident"))
    assert "resident" in surgeme.analyze(study, out).report.read_text("utf-8")


def test_one_cut_off_serves_the_slowest_trial(plain_study, reaches, write_table, tmp_path):
    study = plain_study(tmp_path, 2, 1)
    write_table(study / "s1_trial1.csv", "time,x (mm),y (mm),z (mm)", *reaches(7.5)[:2])
    results = surgeme.analyze(study)
    assert results.cutoff == 2.6 and "s1_trial1" in results.notes[0]
    alone = surgeme.measure(study / "s0_trial1.csv", smoothing=2.6)
    assert (
        results.metrics.query("trial == 's0_trial1'")["value"].tolist() == alone["value"].tolist()
    )


def test_two_processes_give_the_same_tables(plain_study, tmp_path):
    study = plain_study(tmp_path)
    extra = [surgeme.metric("half", unit="s")(lambda window: window.duration / 2)]
    one, two = (surgeme.analyze(study, metrics=extra, jobs=jobs) for jobs in (1, 2))
    assert_frame_equal(one.metrics, two.metrics)


def test_a_dask_cluster_survives_a_killed_worker(plain_study, tmp_path):
    distributed = pytest.importorskip("distributed")
    study = plain_study(tmp_path / "study", 6)

    @surgeme.metric(unit="s")
    def unhurried(window):
        time.sleep(0.1)  # so that each worker still has trials in hand when one dies
        return window.duration

    with ExitStack() as stack:
        cluster = stack.enter_context(
            distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
        )
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        worker += ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--host", "127.0.0.1"]
        workers = []
        for _ in range(2):
            process = subprocess.Popen(worker, cwd=tmp_path, stderr=subprocess.DEVNULL)
            workers.append(stack.enter_context(process))
            stack.callback(process.kill)
        with distributed.Client(cluster, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

        def kill_one(task, done, total):
            if done == 2:
                workers[0].kill()

        options = {"scheduler": cluster.scheduler_address, "progress": kill_one}
        surgeme.analyze(study, tmp_path / "cluster", metrics=[unhurried], **options)
        assert workers[0].poll() is not None and workers[1].poll() is None
    surgeme.analyze(study, tmp_path / "alone", metrics=[unhurried], jobs=1)
    for name in ("metrics.csv", "comparisons.csv", "validation.json"):
        assert (tmp_path / "cluster" / name).read_text() == (tmp_path / "alone" / name).read_text()
