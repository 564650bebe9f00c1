from playwright.sync_api import expect

from tests.browser.admins import become_the_first_admin

PAIR = "gemini-1.5-pro-002", "gemini-1.5-flash-002"


def test_an_owner_grades_mmlu_pro_and_follows_a_difference_down_to_its_answers(site, data, page):
    site.run("load", *(data / f"mmlu-pro/{name}.json" for name in PAIR), "--arena", "pro")

    with site.serve() as server:
        become_the_first_admin(page, server)
        page.goto(f"{server.url}/a/pro/manage/grade/")
        page.get_by_label("Options").fill("rule=mmlu-pro")
        page.get_by_label("Name").fill("Computer science")
        page.get_by_role("button", name="Grade the answers").click()
        expect(page.get_by_text("820 answers have a score; 6 were unreadable")).to_be_visible()

        page.get_by_role("link", name="Computer science").click()
        expect(page.locator(".scores tbody tr").first).to_contain_text("71.2%")
        page.locator("td.ahead a").click()
        expect(page.locator(".verdict h2")).to_have_text("{} scores higher than {}".format(*PAIR))
        page.get_by_role("link", name=f"Only {PAIR[1]} right").click()
        page.get_by_role("button", name="Show the answers").click()
        page.get_by_role("button", name="Next").click()
        expect(page.get_by_text("11 to 20 of")).to_be_visible()
        expect(page.locator(".item .side .prose")).to_have_count(20)
        expect(page.locator(".item .tag.success")).to_have_count(10)

        page.get_by_role("link", name="Ratings").click()
        expect(page.locator(".standings tbody th").first).to_contain_text(PAIR[0])
    assert "Traceback" not in server.output
