import shutil
from dataclasses import replace

import numpy as np
import pytest

from surgeme.api.inputs import as_study
from surgeme.api.skill import (
    evaluate_skill,
    feedback_sheet,
    learning_progress,
    load_skill_model,
    reliability,
    score,
    train_skill,
)
from surgeme.core.errors import InputError
from surgeme.gestures.default import DefaultRecogniser
from surgeme.io.archive import read_archive, write_archive
from surgeme.io.export import to_json, write_motion
from surgeme.pipeline.skill_scoring import StudySheets
from surgeme.simulate.suturing import Fault, simulate_suturing
from surgeme.simulate.suturing_study import write_study

QUICK = {"analysis.permutations": 199}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = write_study(tmp_path_factory.mktemp("study"), surgeons=6, repetitions=3, stitches=3)
    return as_study(folder, **QUICK)


@pytest.fixture(scope="module")
def path(study, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "skill.model"
    train_skill(study, path, jobs=1)
    return path


@pytest.fixture(scope="module")
def model(path):
    return load_skill_model(path)


def trainee(skill=0.6, **options):
    options = {"stitches": 3, "force": True, **options}
    return replace(simulate_suturing(7, skill=skill, surgeon=99, **options).recording, segments={})


def with_trials(study, change, keep=lambda trial: True):
    return replace(study, trials=tuple(change(t) for t in study.trials if keep(t)))


def unlabelled(trial):
    return replace(trial, files={"motion": trial.files["motion"]}, ratings={})


def test_a_better_trainee_is_rated_higher_within_an_honest_interval(model):
    for skill in (0.25, 0.55, 0.85):
        found = score(trainee(skill), model)
        low, high = found.rating_interval
        assert 6 <= low < 6 * (1.2 + 3.6 * skill) < high <= 30
        assert high - low < 15
        assert not found.flags
        assert "flow" in found.items


@pytest.mark.parametrize(
    ("fault", "theme"), [("tremor", "tremor"), ("hesitation", "time"), ("force", "force")]
)
def test_a_planted_fault_comes_first_with_its_place(model, fault, theme):
    first = score(trainee(fault=Fault(fault, "G4")), model).feedback[0]
    assert (first.theme, first.kind) == (theme, "gesture")
    if fault == "hesitation":
        truth = simulate_suturing(7, skill=0.6, surgeon=99, stitches=3, fault=Fault(fault, "G4"))
        spans = truth.recording.segments["gesture"].named("G4")
        assert any(s.start < (first.start + first.end) / 2 < s.end for s in spans)


def gaps(stream):
    lost = (stream.time % 10 < 7)[:, None]
    return stream.with_channel("position", np.where(lost, np.nan, stream.channels["position"]))


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (lambda s: s.take(slice(len(s) // 2)), "unfinished"),
        (gaps, "tracking"),
        (lambda s: replace(s, units={**s.units, "position": "unknown"}), "unit"),
        (lambda s: s.with_channel("position", s.channels["position"] * 10), "unit"),
        (lambda s: s.with_channel("force", s.channels["force"] * 1000), "unit"),
        (lambda s: s.with_channel("position", s.channels["position"][:, :2]), "device"),
        (lambda s: s.take(slice(None, None, 5)), "device"),
        (lambda s: replace(s.take(slice(None, None, -1)), time=s.time), "task"),
    ],
)
def test_a_trial_that_cannot_be_trusted_is_flagged_and_not_rated(model, change, kind):
    recording = trainee()
    found = score(
        replace(recording, streams={n: change(s) for n, s in recording.streams.items()}), model
    )
    assert found.flags[0].kind == kind
    assert (found.rating, found.group) == (None, None)
    assert found.flags[0].reason in found.reason
    assert "better" not in {m.standing for m in found.measurements}
    assert "not rated" in feedback_sheet(found)


def test_what_the_user_knows_is_heeded(model):
    assert "force log" in score(trainee(force=False), model).reason
    assert "marked as unfinished" in score(trainee(), model, unfinished=True).reason
    assert "start and end" in score(trainee(), replace(model, bounded=True)).notes[0]
    assert "'knots'" in score(trainee(), model, task="knots").reason


def test_a_file_is_scored_as_in_training_whatever_its_name_or_settings(
    study, path, model, tmp_path
):
    copy = shutil.copy(study.trials[0].files["motion"], tmp_path / "new.csv")
    found = score(copy, path, settings={"smoothing": 1.0})
    assert f"trained on this trial ({study.trials[0].name})" in found.notes[0]
    assert found.measurements == score(study.trials[0].files["motion"], model).measurements
    assert score(study.trials[0], model).rating == found.rating  # labels do not change the rating
    with pytest.raises(InputError, match="also an input"):
        score(copy, path, out=path)


def test_the_sheet_keeps_text_as_text_and_needs_nothing_else(model):
    named = replace(model, name="<script>", label_names={"G4": "<img src=x>"})
    page = feedback_sheet(score(trainee(fault=Fault("hesitation", "G4")), named))
    assert "&lt;img src=x&gt; took" in page
    assert not any(text in page for text in ("<script", "<img", "http:", "https:"))
    assert "no ground for certifying" in page


def test_no_recogniser_sees_the_surgeon_that_it_is_tried_on(study, monkeypatch):
    taught, fit = [], DefaultRecogniser.fit

    def spy(self, recordings, groups=None):
        taught.append(set(groups))
        return fit(self, recordings, groups)

    monkeypatch.setattr(DefaultRecogniser, "fit", spy)
    few = with_trials(study, replace, lambda t: t.surgeon < "S4" and t.order == 1)
    figures = evaluate_skill(few, jobs=1)
    assert [fold["fold"] for fold in figures["rating"]["folds"]] == ["S1", "S2", "S3"]
    assert taught == [{"S2", "S3"}, {"S1", "S3"}, {"S1", "S2"}]


def test_a_model_no_better_than_chance_says_so_and_still_measures(study, tmp_path):
    ratings = dict(zip(["S1", "S2", "S3", "S4", "S5", "S6"], [10, 30, 12, 28, 11, 27], strict=True))
    mixed = with_trials(
        study, lambda t: replace(unlabelled(t), rating=ratings[t.surgeon], group=None)
    )
    model = train_skill(mixed, tmp_path / "model", jobs=1)
    found = score(trainee(fault=Fault("tremor")), model)
    assert (found.rating, found.group) == (None, None)
    assert "did not beat chance" in found.reason
    assert (found.feedback[0].theme, found.feedback[0].stage) == ("tremor", "all")
    assert found.feedback[0].end - found.feedback[0].start < 15
    reloaded = score(trainee(fault=Fault("tremor")), tmp_path / "model")
    assert to_json(reloaded.summary()) == to_json(found.summary())


def test_unfinished_trials_are_not_learned_and_missing_stages_have_their_own_judge(study):
    def staged(trial):
        files = {"motion": trial.files["motion"], "stages": trial.files["labels"]}
        return replace(trial, files=files, ratings={}, completed=trial.name != "S1-1")

    model = train_skill(with_trials(study, staged), jobs=1)
    assert list(model.validation["left_out"]) == ["S1-1"]
    assert score(staged(study.trials[1]), model).judge.parts == ["stage"]
    bare = score(trainee(), model)
    assert (bare.judge.parts, bare.rating is None) == ([], False)
    assert "no stages" in bare.notes[0]


def test_groups_too_small_for_significance_give_a_provisional_estimate(study):
    ends = with_trials(
        study, lambda t: replace(unlabelled(t), rating=None), lambda t: t.group != "intermediate"
    )
    found = score(trainee(0.95), train_skill(ends, jobs=1))
    assert (found.rating, found.group, found.provisional) == (None, "expert", True)
    assert "the least is 0.33" in found.reason
    assert "(provisional)" in feedback_sheet(found)


def test_a_studys_own_sheets_leave_the_surgeon_out(study):
    found = StudySheets(study).score("S3-3")
    assert not any(name.startswith("S3") for name, _ in found.model.trained_on)
    assert not found.alignment.nearest.trial.startswith("S3")
    assert found.alignment.links
    alone = with_trials(
        study, lambda t: replace(t, rating=None, ratings={}), lambda t: t.surgeon == "S1"
    )
    assert "usual" in feedback_sheet(StudySheets(alone).score("S1-1"))


def test_a_damaged_model_or_one_that_names_a_file_is_refused(path, tmp_path):
    state = read_archive(path, "skill model", 1)
    for change in ({"judges": [{"parts": 3}]}, {"settings": {"video": {"empty": "a.png"}}}):
        write_archive(tmp_path / "bad", "skill model", 1, state | change)
        with pytest.raises(InputError, match="damaged skill model"):
            load_skill_model(tmp_path / "bad")


def test_a_trials_files_are_told_apart_in_any_order(model, tmp_path):
    streams = trainee().streams
    write_motion(tmp_path / "a.csv", streams)
    write_motion(tmp_path / "b.csv", streams)
    (tmp_path / "c.csv").write_text("start,end,label\n0,40,G2\n")
    assert score([tmp_path / "c.csv", tmp_path / "a.csv"], model).feedback[0].stage == "G2"
    with pytest.raises(InputError, match="one trial at a time"):
        score([tmp_path / "a.csv", tmp_path / "b.csv"], model)


def test_progress_and_reliability_of_a_study(study, tmp_path):
    found = learning_progress(study, tmp_path / "page.html")
    proficient = found.cohort.dropna(subset="proficient_at")
    assert "novice" not in proficient["group"].tolist()
    assert "CUSUM" in (tmp_path / "page.html").read_text("utf-8")
    figures = reliability(study)
    assert figures.raters["raters"] == ["rater1", "rater2"]
    assert figures.raters["icc"] > 0.8
    assert figures.retest.query("metric == 'duration'")["icc"].item() > 0.5
