import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

from shieldrec.cli.main import main
from shieldrec.report.outcome import Outcome
from shieldrec.report.page import Section, write_page
from shieldrec.report.scan_page import write_report
from shieldrec.report.story_pages import write_account_story, write_item_story

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = '"></title></script><script>alert(1)</script><img src=x>'


@pytest.fixture(scope="module")
def report(case, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(path, *case, {item: f"Film {item}!" for item in case[1].item_ids})
    return path


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_is_whole_and_fits_the_window(visit, report, width):
    with visit(report, width) as page:
        assert page.inner_text("h1").startswith("3 campaigns target 7 items: 30 of 230 accounts are flagged")
        assert page.locator(".campaign").count() == 3
        assert page.locator("#targets tbody tr").count() == 7
        assert page.locator("#map circle").count() == 230
        assert page.locator("#timelines canvas").count() == 30 * 4
        assert page.locator("#dropped tbody tr").count() == 8
        assert page.locator("main section").first.get_attribute("id") == "removed"
        assert page.locator("#review .queue > li").count() == 8
        assert re.fullmatch(
            r"Written 20.* UTC\. The log runs from .* to .* UTC\.", page.inner_text(".dateline")
        )
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        reason = page.locator("#accounts td:last-child").first.bounding_box()
        assert reason["x"] + reason["width"] <= width


def test_timelines_are_painted(visit, report):
    with visit(report) as page:
        canvas = page.locator("#timelines canvas").first
        shades = "canvas => new Set(canvas.getContext('2d').getImageData(0, 0, 12, 8).data).size"
        assert canvas.evaluate(shades) > 10


def test_accounts_sort(visit, report):
    with visit(report) as page:

        def column(number):
            return page.locator(f"#accounts tbody tr:visible td:nth-child({number})").all_inner_texts()

        for descending in (False, True):
            page.click("#accounts th:has-text('score')")
            assert column(2) == sorted(column(2), key=float, reverse=descending)
        page.click("#accounts th:has-text('account')")
        assert column(1) == sorted(column(1), key=int)


def test_search_finds_exact_ids_and_titles_and_survives_back(visit, report, case):
    verdict, ratings = case
    hijacked, target = verdict.dropped.iloc[0][["user", "item"]]
    with visit(report) as page:
        page.fill("#search", hijacked)
        story = page.locator("#found section").first
        assert story.locator("h2").inner_text() == f"Account {hijacked}: lost a rating"
        assert story.locator("tbody tr").count() == (ratings.user_ids[ratings.users] == hijacked).sum()
        first = story.locator("tbody tr").first.locator("td").all_inner_texts()
        assert (first[0], first[1], first[3]) == (f"Film {target}! (item {target})", "5", "yes")
        story.locator("a").first.click()
        expect(page.locator("#found h2").first).to_have_text(
            f"Film {target}! (item {target}) has lost ratings"
        )
        for move in (page.go_back, page.reload):
            move()
            expect(page.locator("#search")).to_have_value(hijacked)
            expect(page.locator("#found h2").first).to_contain_text(f"Account {hijacked}")

        clear = verdict.items["item"].iloc[-1]
        page.fill("#search", f"FILM {clear}!")
        assert page.locator("#found h2").all_inner_texts() == [f"Film {clear}! (item {clear}) is clear"]
        page.fill("#search", "no one's")
        assert page.inner_text("#matches").startswith("No listed account or item matches")
        assert shlex.split(page.locator("#found code").first.inner_text())[-1] == "--user=no one's"


def test_every_account_that_is_linked_can_be_found(visit, report):
    with visit(report) as page:
        linked = set(page.locator("a[href^='#user=']").all_text_contents())
        assert len(linked) >= page.locator("#accounts tbody tr").count()
        assert linked <= set(page.evaluate("lookup.accounts.map(account => account[0])"))


def test_the_keyboard_reaches_a_folded_story(visit, report):
    with visit(report) as page:
        last = page.locator("#review .queue > li").last
        page.keyboard.press("Tab")
        page.keyboard.type(re.search("Film .*!", last.locator("h3").text_content())[0])
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(last.locator(".comparison")).to_be_in_viewport()
        page.keyboard.press("Enter")
        expect(last.locator(".comparison")).to_be_hidden()


def test_the_page_prints_whole(visit, report):
    with visit(report, 720) as page:
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator(".comparison:visible").count() == 7 + 8 + 5
        cut = "box => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1"
        assert page.evaluate(f"[...document.querySelectorAll('.scroll')].filter({cut}).length") == 0


def test_the_page_names_the_three_campaigns_of_the_manifest(visit, data_folder, tmp_path):
    scenario = Path(__file__).parents[2] / "attacks" / "three-campaigns.toml"
    log = data_folder / "ml-100k" / "u.data"
    assert main(["attack", str(log), "--scenario", str(scenario), "--out", str(tmp_path / "attacked")]) == 0
    assert main(["scan", str(tmp_path / "attacked" / "ratings.csv"), "--out", str(tmp_path / "scan")]) == 0
    manifest = json.loads((tmp_path / "attacked" / "manifest.json").read_text())
    injected = [{f"{one['direction']} item {item}" for item in one["targets"]} for one in manifest["results"]]
    with visit(tmp_path / "scan" / "report.html") as page:
        named = [
            set(card.locator(".target h3").all_text_contents()) for card in page.locator(".campaign").all()
        ]
        assert sorted(named, key=sorted) == sorted(injected, key=sorted)
        assert set(page.locator("#removed h3").all_text_contents()) == set().union(*injected)


def test_markup_in_ids_and_titles_stays_text(visit, case, tmp_path):
    verdict, ratings = case

    def marked(table):
        return table.assign(
            **{name: MARKUP + table[name] for name in ("user", "item", "reason") if name in table}
        )

    tables = {name: marked(getattr(verdict, name)) for name in ("users", "campaigns", "dropped", "items")}
    verdict = replace(
        verdict, **tables, evidence=verdict.evidence.add_prefix(MARKUP), notes=(MARKUP,), state=MARKUP
    )
    ratings = replace(ratings, user_ids=MARKUP + ratings.user_ids, item_ids=MARKUP + ratings.item_ids)
    write_report(tmp_path / "r.html", verdict, ratings, dict.fromkeys(ratings.item_ids, MARKUP), title=MARKUP)
    with visit(tmp_path / "r.html", 360) as page:
        page.click("#accounts a")
        expect(page.locator("#found h2")).to_contain_text(MARKUP)
        assert page.locator("img").count() == 0
        assert page.locator("script").count() == 1
        for place in (
            "#found td",
            "#review h3",
            "#review code",
            ".campaign h2",
            ".remark",
            "#accounts td",
            "#dropped td",
            "#timelines figcaption",
        ):
            assert MARKUP in page.locator(place).first.text_content()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_stories_of_explain_keep_markup_as_text_on_a_phone(visit, case, tmp_path):
    verdict, ratings = case
    outcome = Outcome(verdict, ratings, dict.fromkeys(ratings.item_ids, MARKUP))
    item, user = (
        ratings.item_ids.get_loc(verdict.items["item"][0]),
        ratings.user_ids.get_loc(verdict.flagged[0]),
    )
    for write, code in ((write_item_story, item), (write_account_story, user)):
        write(tmp_path / "story.html", outcome, code, None, MARKUP)
        with visit(tmp_path / "story.html", 360) as page:
            assert page.inner_text("body").count(MARKUP) > 1
            assert page.locator(".chart").count() == 2
            assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_plain_page_shows_its_figure_and_sorts_numbers(visit, tmp_path):
    figure = Figure(figsize=(9, 2))
    figure.subplots().plot([0, 1])
    table = pd.DataFrame({"shift": [0.5, None, -2, 10, 1e-7]})
    write_page(tmp_path / "page.html", "Title", "Lead.", [Section("Results", table=table, figure=figure)])
    with visit(tmp_path / "page.html", 360) as page:
        assert 0 < page.locator("img").bounding_box()["width"] < 360
        page.click("th")
        assert page.locator("td").all_inner_texts() == ["-2", "1e-07", "0.5", "10", ""]
