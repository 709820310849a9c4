import csv
import threading

from playwright.sync_api import expect

import surgeme
from surgeme.io.export import write_csv
from surgeme.io.study import read_study
from surgeme.review.snapshot import trial_id


def test_a_folder_of_recordings_becomes_a_report(reaches, serve, visit):
    (reaches / "trials.csv").unlink()
    tab = visit(serve(reaches))
    page = tab.page
    page.get_by_role("button", name="Find the recordings").click()
    expect(page.get_by_text("Needs a surgeon")).to_have_count(4)
    drafted = (reaches / "trials.csv").read_bytes()
    for column, cells in {
        "Surgeon": ["Ann", "Bob", "Cat", "Dan"],
        "Group": ["resident", "Resident", "consultant", "consultant"],
        "Rating": ["11", "14,5", "25", "28"],
    }.items():
        page.get_by_label(f"{column} of a").click()
        page.keyboard.type("\n".join(cells) + "\n")
    tab.saved()
    page.get_by_role("button", name="Run the analysis").click()
    expect(page.get_by_text("The report is up to date")).to_be_visible()
    expect(page.locator(".pill", has_text="Measured")).to_have_count(4)
    expect(page.locator(".quality").first).to_have_text("0:10 · 20 Hz · 100% seen")
    for link, words in (("Open the report", "consultant"), ("Open", "Feedback")):
        with page.context.expect_page() as opened:
            page.get_by_role("link", name=link, exact=True).first.click()
        expect(opened.value.locator("body")).to_contain_text(words, ignore_case=True)
        opened.value.close()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert [row["rating"] for row in rows] == ["11.0", "14.5", "25.0", "28.0"]
    assert [row["group"] for row in rows] == ["resident"] * 2 + ["consultant"] * 2
    assert (reaches / "trials.csv").read_bytes() == drafted

    page.get_by_label("Use d").uncheck()
    expect(page.get_by_text("The report may be out of date")).to_be_visible()
    (reaches / "e.csv").write_bytes((reaches / "a.csv").read_bytes())
    page.get_by_role("button", name="Find new recordings").click()
    page.get_by_role("button", name="Add").click()
    page.get_by_label("Surgeon of e").click()
    tab.press("Control+d")
    tab.saved()
    assert set(surgeme.analyze(reaches).metrics.trial) == set("abce")


def test_the_analysis_shows_progress_and_can_be_cancelled(reaches, serve, visit, monkeypatch):
    from surgeme.pipeline import analysis

    go_on, run_trial = threading.Event(), analysis.run_trial

    def held(job, **options):
        assert job[0].name != "c" or go_on.wait(60)
        return run_trial(job, **options)

    monkeypatch.setattr(analysis, "run_trial", held)
    page = visit(serve(reaches)).page
    page.get_by_role("button", name="Run the analysis").click()
    expect(page.get_by_text("2 of 4")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Stopping")).to_be_visible()
    go_on.set()
    expect(page.get_by_text("Cancelled. Finished trials are kept.")).to_be_visible()
    expect(page.locator(".pill")).to_have_text(["Measured"] * 3 + ["Not measured"])
    assert not (reaches / "surgeme-results" / "report.html").exists()


def test_two_tabs_cannot_overwrite_each_other(reaches, serve, visit):
    url = serve(reaches)
    first, second = visit(url), visit(url)
    for tab in (first, second):
        tab.page.get_by_label("Rating of a").wait_for()
    for tab, trial, rating in ((first, "a", "10"), (second, "b", "20")):
        tab.page.get_by_label(f"Rating of {trial}").fill(rating)
        tab.press("Enter")
        tab.saved()
    second.page.get_by_label("Rating of a").fill("30")
    second.press("Enter")
    expect(second.page.get_by_role("alert")).to_contain_text("changed in another tab")
    expect(second.page.get_by_label("Rating of a")).to_have_value("10")
    assert [t.rating for t in read_study(reaches).trials] == [10, 20, None, None]


def test_hostile_names_stay_text(reaches, serve, visit):
    name, surgeon = "../<img src=x onerror=alert(1)>/%2e?#", '"><script>alert(1)</script>'
    label = '=cmd|"<b>x</b>";1,2'
    write_csv(reaches / "trials.csv", ["trial", "surgeon", "motion"], [[name, surgeon, "a.csv"]])
    tab = visit(serve(reaches))
    expect(tab.page.get_by_label("Surgeon of")).to_have_value(surgeon)
    tab.open_trial(name)
    expect(tab.page.locator("#place strong")).to_have_text(name)
    tab.press("l Shift+ArrowRight n")
    tab.answer(label)
    tab.saved()
    tab.page.reload()
    expect(tab.page.locator(".names span")).to_have_text(label)
    assert tab.page.locator("body script, body b, img[src=x]").count() == 0
    tab.press("m")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name="Labels (CSV)").click()
    assert list(csv.reader(download.value.path().read_text().splitlines()))[1][2] == f"'{label}"
    assert len(list((reaches / "surgeme-results" / "exports").iterdir())) == 1
    assert label in set(surgeme.analyze(reaches).metrics.stage)


def test_ratings_are_entered_without_names_or_groups(reaches, serve, visit):
    tab = visit(serve(reaches) + "#/rate")
    page, asked, order = tab.page, set(), []
    tab.settle()
    page.on("request", lambda request: request.method == "GET" and asked.add(request.url))
    for number, rating in enumerate(["21", "7", "13.5"], 1):
        expect(page.locator("#place")).to_contain_text(f"Recording {number} of 4")
        tab.settle()
        order.append(page.url.rpartition("/")[2])
        page.keyboard.type(f"{rating}\n")
    expect(page.get_by_text("3 of 4 rated")).to_be_visible()
    tab.settle()
    sent = "".join(page.request.get(url).text() for url in sorted(asked) if "/api/" in url)
    assert "traces" in sent
    for secret in ('"Ann', '"Bob', '"Cat', '"Dan', "novice", "expert", ".csv", "path_length"):
        assert secret not in sent
    ratings = {trial_id(t.name): t.rating for t in read_study(reaches).trials}
    assert [ratings[id] for id in order] == [21, 7, 13.5]
    assert order != list(ratings)[:3]
