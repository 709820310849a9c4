from dataclasses import replace

import numpy as np
import pytest

from surgeme import InputError, Segments
from surgeme.core.settings.bic_ann import BicAnnSettings
from surgeme.gestures.bic_ann.model import NOT_IDENTIFIED
from surgeme.gestures.bic_ann.recogniser import BicAnn
from surgeme.gestures.bic_ann.tables import Action, Examination
from surgeme.gestures.labels import as_action
from surgeme.gestures.recogniser import Outcome
from surgeme.pipeline.gestures import load_recogniser, save_recogniser
from surgeme.simulate.drilling import ACTIONS, simulate_drilling
from surgeme.simulate.suturing import simulate_suturing

PAPER = BicAnnSettings(boundary_features="paper", action_features="paper")


def drilled(seed, actions=ACTIONS, **options):
    return simulate_drilling(
        seed, actions=actions, seconds=12, **{"taps": False} | options
    ).recording


def changed(recording, channel, change):
    stream = recording.streams["drill"]
    values = change(stream.channels[channel].copy())
    return recording.with_stream("drill", stream.with_channel(channel, values))


def names(segments):
    return [segment.label for segment in segments]


@pytest.fixture(scope="module")
def trained():
    return BicAnn(PAPER, tolerance=1).fit([drilled(seed) for seed in range(4)])


def test_a_new_specimen_in_another_order_and_at_another_rate(trained):
    recording = drilled(9, ACTIONS[::-1], rate=100)
    predicted, truth = trained.predict(recording), recording.segments["gesture"]
    assert names(predicted) == names(truth)
    assert np.array([s[:2] for s in predicted]) == pytest.approx(
        np.array([s[:2] for s in truth]), abs=1
    )
    assert all(0.5 < s.confidence <= 1 for s in predicted)
    assert trained.predict(replace(recording, segments={})) == predicted


@pytest.mark.parametrize("procedures", [0, 2])
def test_training_on_recordings_of_one_action(procedures):
    single = [as_action(drilled(i, [ACTIONS[i // 3]]), ACTIONS[i // 3]) for i in range(9)]
    whole = [drilled(20 + seed, taps=True) for seed in range(procedures)]
    recogniser = BicAnn(tolerance=1).fit(single + whole)
    assert names(recogniser.predict(drilled(30))) == list(ACTIONS)


def test_a_saved_model_predicts_the_same(trained, tmp_path):
    save_recogniser(trained, tmp_path / "model")
    loaded = load_recogniser(tmp_path / "model")
    assert loaded.predict(drilled(9)) == trained.predict(drilled(9))
    assert loaded.examine(drilled(9)).actions == trained.examine(drilled(9)).actions
    assert loaded.options == PAPER


def test_quaternion_signs_change_nothing(trained):
    rng = np.random.default_rng(0)
    flipped = changed(drilled(9), "orientation", lambda q: q * rng.choice([-1, 1], (len(q), 1)))
    assert trained.predict(flipped) == trained.predict(drilled(9))


def test_a_long_gap_is_not_identified(trained):
    def hide(position):
        position[200:380] = np.nan
        return position

    (gap,) = trained.predict(changed(drilled(9), "position", hide)).named(NOT_IDENTIFIED)
    assert gap[:2] == pytest.approx((200 / 60, 380 / 60), abs=0.4)


@pytest.mark.parametrize(
    ("outputs", "several", "expected"),
    [
        ([0.4, 0.3, 0.1], "strongest", (3, 0)),
        ([0.1, 0.9, 0.1], "none", (1, 1)),
        ([0.6, 0.1, 0.8], "strongest", (2, 2)),
        ([0.6, 0.1, 0.8], "none", (3, 2)),
    ],
)
def test_the_rule_for_networks_that_fire(trained, outputs, several, expected):
    options = BicAnnSettings(several=several)
    model = replace(trained.model_, options=options, networks=lambda rows: np.array([outputs]))
    verdict = model.identify(np.zeros((5, len(model.features))))
    assert (verdict.code, verdict.fired) == expected


def test_an_unusual_force_is_named(trained):
    heavy = changed(drilled(9), "force", lambda force: force + np.array([0, 3, 0]))
    for action in trained.examine(heavy).actions:
        assert "max_force_y" in action.unusual[1]
        assert "max_force_y" not in action.unusual[0]


def test_taps_and_breaks_make_no_false_boundary(trained):
    recording = drilled(9, [ACTIONS[0], "break", *ACTIONS[1:]], taps=True)
    outcome = Outcome("t", "f", recording, Segments(), trained.examine(recording))
    assert (~outcome.details.judged).sum() >= 2  # the drill is lifted, and comes back
    rows = {row["boundary"]: row for row in trained.tables([outcome], 2)["boundaries"]}
    across = rows["rough_boundary:fine_boundary"]
    assert (across["cases"], across["found"], across["false"]) == (1, 1, 0)


def test_the_three_tables_by_hand():
    actions = [
        Action("A", 0, "A", 2, [[], []]),
        Action("B", 10, NOT_IDENTIFIED, 0, [["p", "q"], ["q"]]),
        Action("A", 20, "B", 1, None),
    ]
    found = np.array([3.0, 11.5, 17.0, 29.0])
    seen = Examination(actions, np.array([10.0, 20.0]), found, found < 25, {"penalty": 4})
    tables = BicAnn().tables([Outcome("t", "f", None, Segments(), seen)], 2)
    values = {name: [tuple(row.values()) for row in rows] for name, rows in tables.items()}
    assert values["boundaries"] == [
        ("A:B", 1, 1, 0, 1, 1, 1.5),
        ("B:A", 1, 0, 1, 1, 1, None),
        ("all", 2, 1, 1, 2, 1, 1.5),
    ]
    assert values["identification"] == [
        ("A", 2, 1, 0, 1, 1),
        ("B", 1, 0, 1, 0, 0),
        ("all", 3, 1, 1, 1, 1),
    ]
    assert values["anomalies"] == [
        ("t", "A", 0, "A", 1, 0, 0, ""),
        ("t", "B", 10, NOT_IDENTIFIED, 1, 2, 1, "p, q"),
        ("t", "A", 20, "B", 0, None, None, ""),
    ]


def test_two_tools_with_no_force():
    recording = simulate_suturing(0, stitches=2).recording
    recogniser = BicAnn(BicAnnSettings(boundary_features=["mean_speed_x"], hop=0.1)).fit(
        [recording]
    )
    assert recogniser.model_.boundary_features == ["mean_speed_x.left", "mean_speed_x.right"]
    assert len(recogniser.predict(recording).labels) > 3


def test_a_missing_channel_is_named(trained):
    stream = drilled(9).streams["drill"]
    bare = replace(stream, channels={"position": stream.channels["position"]})
    with pytest.raises(InputError, match=r"needs drill\.force"):
        trained.predict(drilled(9).with_stream("drill", bare))
