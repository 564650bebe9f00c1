import pytest
from django.urls import reverse

from arena.arenas.models.arenas import Arena
from arena.boards.queries import board_of
from tests.support.stored_agents import store_agents


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("", []), ("42", ["42"]), ("[1, 2]", ["[1, 2]"]), ('["a", "b"]', ["a", "b"])],
)
def test_a_reference_is_typed_as_text_or_as_a_list(admin_client, stocked, typed, stored):
    prompt = stocked.prompts.first()
    stocked.prompts.update(reference=["old"])
    url = reverse("admin:arena_prompt_change", args=[prompt.pk])

    admin_client.post(url, {"category": "sums", "reference": typed})

    prompt.refresh_from_db()
    assert (prompt.category, prompt.reference) == ("sums", stored)
    assert admin_client.get(url).context["adminform"].form["reference"].value() == typed


def test_deleting_an_arena_tells_its_open_leaderboards(
    admin_client, stocked, monkeypatch, django_capture_on_commit_callbacks
):
    board, told = board_of(stocked).pk, []
    monkeypatch.setattr("arena.cleanup.deleted_arenas.send_board_changed", told.append)

    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post(reverse("admin:arena_arena_delete", args=[stocked.pk]), {"post": "yes"})

    assert (told, Arena.objects.count()) == ([board], 0)


def test_a_prompt_is_found_by_its_documents_and_shown_whole(admin_client, arena):
    prompt = store_agents(arena)
    answer = prompt.answers.get(contestant__name="P")

    def page(name, *args, **query):
        return admin_client.get(reverse(f"admin:arena_{name}", args=args), query).text

    assert "Refund me." in page("prompt_changelist", q="30 days")
    assert "Refund me." not in page("prompt_changelist", q="role")
    assert "&quot;Within 30 days.&quot;" in page("prompt_change", prompt.pk)
    assert "&quot;Denied by the bank&quot;" in page("answer_change", answer.pk)
