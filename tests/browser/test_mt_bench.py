"""The main job, on MT-Bench's real questions and answers."""

import json

from playwright.sync_api import expect

from tests.helpers import json_lines

KEYS = "abtx1234"


def load(site, questions, answer_files):
    site.run("load", questions, *answer_files, "--arena", "mt", "--public")


def test_twenty_blind_votes_by_keyboard_move_an_open_leaderboard(site, data, page):
    files = sorted((data / "mt-bench/model_answer").iterdir())
    load(site, data / "mt-bench/question.jsonl", files)
    names = [file.stem for file in files]
    assert len(names) == 6

    with site.serve() as server:
        board = page.context.new_page()
        board.goto(f"{server.url}/a/mt/leaderboard/")
        expect(board.locator("#live")).to_have_text("Live")
        expect(board.get_by_text("No ratings yet")).to_be_visible()
        board.evaluate("window.neverReloaded = true")
        requests = []
        page.on("requestfinished", lambda request: requests.append(request))
        page.bring_to_front()
        page.goto(f"{server.url}/a/mt/")

        for number in range(1, 21):
            expect(page.locator("#sitting")).to_have_attribute("data-state", "voting")
            expect(page.locator(".turn")).to_have_count(2)
            assert not [name for name in names if name in page.content() + page.url]
            page.keyboard.press(KEYS[number % len(KEYS)])
            expect(page.locator("#sitting")).to_have_attribute("data-state", "revealed")
            assert (
                len(set(page.locator(".author [data-author]").all_inner_texts()) & set(names)) == 2
            )
            expect(board.locator(".counts strong").first).to_have_text(str(number))
            page.keyboard.press("Enter")

        before_votes = [one.response() for one in requests if not one.url.endswith("/vote")]
        assert sum(response.url.endswith("/battles") for response in before_votes) >= 20
        for response in before_votes:
            sent = f"{response.url} {response.all_headers()} {response.text()}"
            assert not [name for name in names if name in sent]
        assert board.evaluate("window.neverReloaded")
        expect(board.locator(".standings tbody tr")).to_have_count(6)
        expect(board.locator(".plot .interval")).to_have_count(6)
    assert "Traceback" not in server.output


def test_the_scripts_in_the_answers_to_question_123_show_as_text(site, data, page):
    def row_123(path):
        rows = map(json.loads, path.read_text("utf-8").splitlines())
        return next(row for row in rows if row["question_id"] == 123)

    answers = [row_123(path) for path in (data / "mt-bench/model_answer").iterdir()]
    (site.folder / "q.jsonl").write_text(json_lines([row_123(data / "mt-bench/question.jsonl")]))
    (site.folder / "a.jsonl").write_text(json_lines(answers))
    load(site, "q.jsonl", ["a.jsonl"])
    shown = []

    with site.serve() as server:
        page.goto(f"{server.url}/a/mt/")
        for _ in range(3):
            expect(page.locator("#sitting")).to_have_attribute("data-state", "voting")
            expect(page.locator("#turns :is(script, style, button, title)")).to_have_count(0)
            shown += page.locator(".turn").first.locator(".answer").all_inner_texts()
            page.keyboard.press("t")
            page.get_by_role("button", name="Next pair").click()
        expect(page.get_by_text("You have seen every pair")).to_be_visible()

    assert sum("<script>" in text for text in shown) == 5
