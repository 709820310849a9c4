"""The manual's `python` and `sh` examples run, page by page, and its references are current."""

import json
import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest

from surgeme.io.settings import validated

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [(language, text) for language, text in found if language in languages]


def named(page):
    return page.stem


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python", "sh")], ids=named)
def test_examples_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in blocks(page, "python", "sh"):
        if language == "python":
            exec(text, names)
            continue
        for line in text.replace("\\\n", " ").splitlines():
            program, *args = shlex.split(line, comments=True)
            assert program == "surgeme", "mark what the tests cannot run as `console`"
            result = run(*args)
            assert result.exit_code == 0, f"{line}\n{result.stderr}"
            assert "--json" not in args or json.loads(result.stdout)


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_settings_and_links_are_valid(page):
    for _, text in blocks(page, "toml"):
        if "[project" not in text:
            validated(tomllib.loads(text))
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_generated_pages_are_current():
    for path, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]():
        assert path.read_text("utf-8") == text, "run `make docs`"
