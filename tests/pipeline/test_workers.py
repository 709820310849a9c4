from pathlib import Path

from surgeme.pipeline.workers import workers


def test_reused_workers_read_relative_paths_from_the_callers_folder(tmp_path, monkeypatch):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "trial.csv").write_text(name)
        monkeypatch.chdir(tmp_path / name)
        with workers(2) as mapper:
            assert list(mapper(Path.read_text, [Path("trial.csv")] * 4)) == [name] * 4
