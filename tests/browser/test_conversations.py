"""Voting on conversations with tools, documents and history."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.test_voting import PHONE, pair, start, wait_for
from tests.support.agents import refund_rows
from tests.support.forks import ForkedInstallation
from tests.support.helpers import json_lines

HOSTILE = (
    '</div><input autofocus onfocus="alert(1)"><img src="/x"> **bold** '
    "[link](https://example.org) \u202eevil"
)
FILLER = "\n\n".join(f"Paragraph {number} is the same on both sides." for number in range(40))
LOAD_ALL = """
from pathlib import Path
from django.core.management import call_command
for path in Path().glob("*.jsonl"):
    call_command("load", path.name, "--arena", path.stem, "--public")
"""


def agent_rows(data, model):
    runs = json.loads((data / f"rich/agents/tool-calling-l0-{model}.json").read_text())
    return [{"model": model, "prompt_id": run["task_id"], "messages": run["traj"]} for run in runs]


def rag_rows(data):
    whole = json.loads((data / "rich/rag/mtrag-human-eval.json").read_text())
    documents = {one["document_id"]: one for one in whole["documents"]}
    tasks = {one["task_id"]: one for one in whole["tasks"]}
    roles = {"user": "user", "agent": "assistant"}
    for one in whole["evaluations"]:
        task = tasks[one["task_id"]]
        *history, question = task["input"]
        if one["model_id"] != "reference":
            yield {
                "model": one["model_id"],
                "prompt_id": one["task_id"],
                "history": [{"role": roles[m["speaker"]], "content": m["text"]} for m in history],
                "context": [documents[found["document_id"]] for found in task["contexts"]],
                "prompt": question["text"],
                "answer": one["model_response"],
            }


def arenas(data):
    passages = [{"title": "Policy", "text": "Refunds take 30 days. " * 40}, {"text": HOSTILE}]
    cited = pair("How long?", f"{FILLER}\n\nA month [1].", f"{FILLER}\n\nAsk us [2].")
    return {
        "agents": agent_rows(data, "4o") + agent_rows(data, "4.1"),
        "rag": list(rag_rows(data)),
        "refund": refund_rows(),
        "hostile": refund_rows(result=HOSTILE, tool=HOSTILE),
        "cited": [row | {"context": passages} for row in cited],
        "alike": pair(
            "Sum up.", f"{FILLER} Pay **40** now. 我喜欢猫", f"{FILLER} Pay 45 now. 我喜欢狗"
        ),
        "same": pair("Sum up.", "Yes.", "<think>Hm.</think>Yes."),
        "unlike": pair("Sum up.", FILLER, "Something else altogether, in one short line."),
    }


@pytest.fixture(scope="module")
def url(tmp_path_factory, data):
    site = ForkedInstallation(tmp_path_factory.mktemp("site"))
    for slug, rows in arenas(data).items():
        (site.folder / f"{slug}.jsonl").write_text(json_lines(rows))
    site.run("shell", "-c", LOAD_ALL)
    with site.serve() as server:
        yield f"{server.url}/a"


def each_battle(page, address, count):
    start(page, address)
    for _ in range(count):
        wait_for(page, "voting")
        yield
        page.keyboard.press("s")
    wait_for(page, "finished")


def side_with(page, text):
    return page.locator(".answer", has_text=text)


def test_real_agents_give_12_pairs_with_all_196_calls_in_sight(page, url):
    calls = errors = empty = 0
    for _ in each_battle(page, f"{url}/agents/", 12):
        assert page.locator("summary", has_text="System prompt").count() == 1
        calls += page.locator(".step .step-name:visible").count()
        errors += page.locator(".step.failed").count()
        empty += page.locator(".remark").all_inner_texts().count("Empty result")

    assert (calls, errors, empty) == (196, 4, 8)


def test_real_questions_show_their_passages_and_history_once(page, url, data):
    expected = {
        (row["prompt"].strip(), len(row["history"]), len(row["context"])) for row in rag_rows(data)
    }
    shown = set()
    for _ in each_battle(page, f"{url}/rag/", 20):
        question = page.locator(".prompt .prose:not(.history *)").last.inner_text()
        counts = (
            page.locator(one).count() for one in (".history .message", ".documents .verbatim")
        )
        shown.add((question, *counts))

    assert shown == expected


def test_a_denied_refund_shows_at_once_and_own_system_prompts_come_with_the_names(page, url):
    start(page, f"{url}/refund/")
    wrong = side_with(page, "Good news")

    expect(wrong.get_by_text("4000", exact=True)).to_be_visible()
    expect(wrong.locator("summary").get_by_text("denied")).to_be_visible()
    assert "Be generous" not in page.content()
    page.keyboard.press("a")
    expect(wrong.locator(".withheld .prose")).to_have_text("Be generous.")


def test_keys_lead_to_errors_steps_and_final_answers_and_raw_text_keeps_the_steps(page, url):
    start(page, f"{url}/refund/")
    wrong, focused = side_with(page, "Good news"), page.locator(":focus")

    page.keyboard.press("e")
    expect(focused).to_contain_text("denied")
    page.keyboard.press("Enter")
    expect(wrong.locator(".tool-text").first).to_be_visible()
    page.keyboard.press("j")
    expect(focused).to_contain_text("Good news!")
    page.keyboard.press("f")
    expect(focused).to_contain_text("on its way")
    page.keyboard.press("k")
    expect(focused).to_contain_text("A-17")
    page.keyboard.press("l")
    expect(focused).to_contain_text("B-99")
    page.keyboard.press("d")
    expect(wrong.locator("summary mark", has_text="4000")).to_be_visible()
    page.keyboard.press("r")
    expect(wrong.locator(".plain")).to_have_text("**Good news!** Your refund has been issued.")
    expect(page.locator(".step[open]")).to_have_count(1)
    page.keyboard.press("o")
    expect(page.locator("#turns details:not([open])")).to_have_count(0)


def test_a_tools_output_is_only_text(page, url):
    start(page, f"{url}/hostile/")
    page.keyboard.press("o")

    expect(page.locator(".step :is(input, img, a, strong)")).to_have_count(0)
    expect(page.locator(".tool-text", has_text="bold")).to_have_text(
        HOSTILE.replace("\u202e", r"\u202e")
    )
    assert "\u202e" not in page.content()


def test_a_citation_opens_its_passage_and_the_reader_keeps_their_place(page, url):
    start(page, f"{url}/cited/")
    citation = page.get_by_role("button", name="Source 1")
    citation.focus()
    place = page.evaluate("scrollY")

    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Refunds take 30 days.")
    page.keyboard.press("Escape")

    expect(citation).to_be_focused()
    assert page.evaluate("scrollY") == place > 0


def test_on_a_phone_a_tap_changes_sides_and_each_keeps_its_place(new_visitor, url):
    page = new_visitor(**PHONE)
    start(page, f"{url}/cited/")
    reading = page.locator("[data-side=a]").get_by_text("Paragraph 20 ")
    reading.scroll_into_view_if_needed()

    page.get_by_role("button", name="To B").tap()
    expect(page.locator("[data-side=b]").get_by_text("Paragraph 0 ")).to_be_in_viewport()
    page.get_by_role("button", name="To A").tap()
    expect(reading).to_be_in_viewport()
    page.get_by_role("button", name="Source 2").tap()

    expect(page.get_by_role("dialog").get_by_text("**bold**")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


@pytest.mark.parametrize(
    ("slug", "marks", "said"),
    [
        ("alike", {"40", "45", "猫", "狗"}, "are highlighted"),
        ("same", set(), "identical"),
        ("unlike", set(), "too different"),
    ],
)
def test_a_key_highlights_the_words_that_differ(page, url, slug, marks, said):
    start(page, f"{url}/{slug}/")
    before = page.locator("#turns").inner_html()

    page.keyboard.press("d")
    expect(page.locator("#differences")).to_contain_text(said)
    assert set(page.locator("mark").all_inner_texts()) == marks
    page.get_by_role("button", name="Differences").click()

    assert page.locator("#turns").inner_html() == before


def test_what_two_lists_have_in_common_is_the_longest_there_is(page, url):
    start(page, f"{url}/unlike/")
    script = """async () => {
      const { commonItems } = await import("/static/voting/common_items.js");
      const longest = (a, b) => !a || !b ? 0 : a[0] === b[0] ? 1 + longest(a.slice(1), b.slice(1))
        : Math.max(longest(a.slice(1), b), longest(a, b.slice(1)));
      const words = Array.from({ length: 150 }, (_, number) => number.toString(3));
      return words.flatMap((a) => words.filter((b) => {
        const pairs = commonItems([...a], [...b], { steps: 1000 });
        const isRight = ([x, y], at) => a[x] === b[y] && x < a.length
          && (!at || (x > pairs[at - 1][0] && y > pairs[at - 1][1]));
        return pairs.length !== longest(a, b) || !pairs.every(isRight);
      }));
    }"""

    assert page.evaluate(script) == []
