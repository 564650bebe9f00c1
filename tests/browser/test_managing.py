from playwright.sync_api import expect

from tests.formats.containers import as_workbook
from tests.support.helpers import PASSWORD, answers_for, json_lines, record

SHEET_ROW = {
    "Question": "Why is the sky blue?",
    "GPT-4o": "Air scatters blue light.",
    "Claude 3.5 Sonnet": "Short waves scatter most.",
    "Our system": "It mirrors the sea.",
    "Checked by": "Ann",
}
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true});
    document.querySelector(".drop").dispatchEvent(drop);
}"""
# Two clicks, far enough apart that the first request has left. The browser drops its response.
PRESS_TWICE = "(button) => { button.click(); setTimeout(() => button.click(), 20); }"


def test_a_new_admin_goes_from_the_printed_link_to_a_public_arena(site, page, new_visitor):
    with site.serve() as server:
        page.goto(server.link("first admin"))
        page.get_by_label("Username").fill("ada")
        for field in page.get_by_label("Password").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="Create the account").evaluate(PRESS_TWICE)
        page.get_by_role("link", name="New arena").click()
        page.get_by_label("Name").fill("Fruit")
        page.get_by_role("button", name="Make the arena").evaluate(PRESS_TWICE)
        expect(page).to_have_url(f"{server.url}/a/fruit/manage/")
        page.wait_for_load_state()  # or the script that takes a drop may not have run

        page.evaluate(DROP, ["bad.csv", "model_a,model_b,winner\nP,Q,tie\nP,Q,draw?"])
        expect(page.locator(".file")).to_contain_text("Row 3: the winner 'draw?'")
        page.get_by_role("button", name="Discard").click()
        page.wait_for_url("**/a/fruit/manage/")

        (site.folder / "sheet.xlsx").write_bytes(as_workbook(Sheet1=[SHEET_ROW]))
        page.locator("[name=files]").set_input_files(site.folder / "sheet.xlsx")
        names = page.locator("#battle .side-name")
        expect(names).to_have_text(["GPT-4o", "Claude 3.5 Sonnet"])
        expect(page.get_by_label("Use of the column Checked by")).to_have_value("unused")
        page.wait_for_load_state()
        claude = page.get_by_label("Use of the column Claude")
        claude.focus()
        page.keyboard.press("Home")  # "Leave out"
        expect(names).to_have_text(["GPT-4o", "Our system"])
        expect(claude).to_be_focused()
        page.get_by_role("button", name="Load", exact=True).evaluate(PRESS_TWICE)
        expect(page.get_by_text("Ready for votes")).to_be_visible()
        page.get_by_role("link", name="Report and undo").click()
        page.get_by_role("button", name="Undo this load").click()
        question = page.get_by_role("alertdialog")
        question.get_by_role("button", name="Undo this load").evaluate(PRESS_TWICE)
        expect(page.locator(".job").first).to_contain_text("Removed 2 answers, 1 prompt, 2 models")

        files = {"answers.jsonl": answers_for("PQ", 3), "votes.jsonl": record("P", "Q", 9000, 3000)}
        for name, rows in files.items():
            (site.folder / name).write_text(json_lines(rows))
        page.locator("[name=files]").set_input_files([site.folder / name for name in files])
        expect(page.locator(".file").last).to_contain_text("To add12,000")
        page.get_by_role("button", name="Load", exact=True).click()
        expect(page.locator(".job").first).to_contain_text("12,000 votes added")
        expect(page.get_by_role("img", name="answered")).to_have_count(6)

        stranger, leaderboard = new_visitor(), f"{server.url}/a/fruit/leaderboard/"
        assert stranger.goto(leaderboard).status == 404
        page.get_by_role("link", name="make it public").click()
        page.get_by_label("Public").check()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved.")).to_be_visible()
        stranger.goto(leaderboard)
        expect(stranger.locator("tbody .rating strong")).to_have_text(["1095", "905"])

        page.get_by_role("button", name="Delete this arena").click()
        question.get_by_label("To go on, type fruit").fill("fruit")
        question.get_by_role("button", name="Delete this arena").evaluate(PRESS_TWICE)
        expect(page.get_by_text("The arena “Fruit” is deleted.")).to_be_visible()
        assert stranger.goto(leaderboard).status == 404


def test_a_leaderboard_follows_the_shell_and_survives_a_restart(site, page):
    def load(wins):
        (site.folder / "votes.jsonl").write_text(json_lines(record("P", "Q", wins, 0)))
        site.run("load", "votes.jsonl", "--arena", "x", "--public")

    load(2)
    votes = page.locator(".counts strong").first
    with site.serve() as server:
        page.goto(f"{server.url}/a/x/leaderboard/")
        expect(votes).to_have_text("2")
        load(3)
        expect(votes).to_have_text("3")
    expect(page.locator("#live")).to_contain_text("Reconnecting")
    load(5)

    with site.serve("--port", server.url.rpartition(":")[2]):
        expect(votes).to_have_text("5")
