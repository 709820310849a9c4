"""Studies that are too small, too even or too mixed still give a report, and invent no result."""

import json

import numpy as np
import pandas as pd
import pytest

PAIRS = [(f"s{i // 2}", "expert" if i < 8 else "novice") for i in range(16)]
STUDIES = {
    "one trial": [("s0", "expert", {})],
    "one surgeon": [("s0", "expert", {"seed": i}) for i in range(4)],
    "one group": [(surgeon, "expert", {"seed": i}) for i, (surgeon, _) in enumerate(PAIRS[:8])],
    "constant": [(*pair, {}) for pair in PAIRS],
    "never moves": [(*pair, {"length": 0}) for pair in PAIRS],
    "mixed": [
        (*pair, {"seed": i, "rate": (10, 30, 100)[i % 3], "unit": ("mm", "m", "")[i // 2 % 3]})
        for i, pair in enumerate(PAIRS)
    ],
}


@pytest.fixture
def write(tmp_path, reaches, write_table):
    def write(name):
        lines = ["trial,surgeon,group,order,rating,motion"]
        for i, (surgeon, group, options) in enumerate(STUDIES[name]):
            options = {"rate": 30, "unit": "mm", **options}
            unit = options.pop("unit")
            time, position, _ = reaches(count=3, **options)
            header = "time," + ",".join(f"{axis} ({unit})" if unit else axis for axis in "xyz")
            write_table(
                tmp_path / f"{i}.csv", header, time, (position + 50) / (1 + 999 * (unit == "m"))
            )
            lines.append(f"t{i},{surgeon},{group},{i % 2 + 1},{10 + 7 * i % 5},{i}.csv")
        (tmp_path / "trials.csv").write_text("\n".join(lines))
        return tmp_path

    return write


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", STUDIES)
def test_nothing_is_found_and_nobody_is_rated(run, write, name):
    study = write(name)
    assert run("analyze", study, "--out", study / "out").exit_code == 0
    metrics = pd.read_csv(study / "out" / "metrics.csv")
    assert (metrics.value.isna() == metrics.reason.notna()).all()
    paths = metrics.query("metric == 'path_length'")
    assert np.allclose(paths.value, 0 if name == "never moves" else 60, rtol=0.02)
    assert set(paths.unit) == ({"mm", "unknown"} if name == "mixed" else {"mm"})
    comparisons = pd.read_csv(study / "out" / "comparisons.csv")
    assert not (comparisons.p_corrected < 0.05).any()

    assert run("skill", "train", study, "--out", study / "model").exit_code == 0
    score = json.loads(run("score", study / "0.csv", "--model", study / "model", "--json").stdout)
    assert score["rating"] is None and score["group"] is None and score["reason"]
