import pytest
from django.urls import reverse

from arena.arenas.actions import update_arena
from arena.arenas.models.combined_board import CombinedBoard
from arena.arenas.models.prompts import Prompt
from arena.arenas.models.voters import Voter
from arena.report_cards.cards import REPORT_CARDS
from arena.report_cards.models import ReportCard
from tests.report_cards.test_cards import new_judge, rule, votes_for
from tests.support.helpers import answers_for, load_rows, refresh_due


@pytest.fixture
def source(arena):
    """A judge that disagrees with people on two pairs, and fails on one."""
    load_rows(arena, answers_for("PQ", 4))
    rule(judge := new_judge(arena, "P"), [(1, 0)] * 3 + [(None, 1)])
    load_rows(arena, votes_for("bba"), source="crowd")
    return judge.source


def work():
    ReportCard.objects.update(due_at="2020-01-01T00:00Z")
    refresh_due(REPORT_CARDS)


def ready(client, route, source, **query):
    url = reverse(route, args=["test", source.pk])
    client.get(url, query)
    work()
    return client.get(url, query)


def test_the_tab_and_the_list_appear_with_the_first_judge(client, arena, request):
    url = reverse("judges", args=["test"])
    assert url not in client.get("/a/test/leaderboard/").text
    source = request.getfixturevalue("source")
    CombinedBoard.objects.create(arena=arena, source=source)

    listed = client.get(url).text

    assert url in client.get("/a/test/leaderboard/").text
    assert "model-judged" in listed
    assert "crowd" not in listed
    assert reverse("report-card", args=["test", source.pk]) in listed
    assert "leaderboard/?source=judge%3Aby-P" in listed
    assert reverse("combined", args=["test"]) in listed


def test_a_worker_makes_the_card_and_renews_it_for_a_reader(client, arena, source):
    url = reverse("api:report-card", args=["test", source.pk])
    page = reverse("report-card", args=["test", source.pk])
    assert [client.get(one).status_code for one in (url, page)] == [202, 202]
    work()
    load_rows(arena, votes_for("aaa"), source="more")
    work()

    behind = client.get(url).json()
    work()
    renewed = client.get(url).json()

    assert (behind["is_behind"], behind["agreement"]["votes"]) == (True, 3)
    assert (renewed["is_behind"], renewed["agreement"]["votes"]) == (False, 6)
    assert "disputes" not in renewed
    assert "It agrees with 66.7% of 6 votes from people." in client.get(page).text
    assert (
        "100.0% of 3 votes from more" in ready(client, "report-card", source, against="more").text
    )
    assert client.get(page, {"against": "nobody"}).status_code == 404


def test_only_owners_see_why_verdicts_failed(client, owner_client, source):
    for route in ("report-card", "api:report-card"):
        assert "Timed out." not in ready(client, route, source).text
        assert "Timed out." in ready(owner_client, route, source).text


def test_answers_and_reasoning_are_shown_on_request_and_then_spent(client, arena, source):
    url = reverse("report-card-disputes", args=["test", source.pk])
    update_arena(arena, show_answers=False)
    assert "Question" not in ready(client, "report-card-disputes", source).text
    assert client.post(url).status_code == 403
    update_arena(arena, show_answers=True)
    Prompt.objects.filter(messages__0__content="Question 1").update(is_private=True)

    listed, read = client.get(url).text, client.post(url).text

    assert ("Question 0" in listed, "Answer 0.0" in listed) == (True, False)
    assert "&lt;i&gt;I read Answer 1.0" in read
    assert not any(one in read for one in ("Question 1", "Answer 0.1"))
    assert len(Voter.objects.exclude(disclosed=[]).get().disclosed) == 2
