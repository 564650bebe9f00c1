"""The pages, other than the vote page, that show items and answers with all their parts."""

import pytest
from django.urls import reverse

from arena.arenas.actions import update_arena
from arena.arenas.items import shared_items
from arena.arenas.models.votes import Vote
from arena.messages.items import item_of
from arena.messages.parts import DocumentPart, MediaPart, Message, TextPart
from arena.messages.serialize import from_json
from arena.messages.summaries import besides_question
from tests.report_cards.test_cards import card, new_judge, rule
from tests.report_cards.test_pages import ready
from tests.support.helpers import answers_for, grade, load_rows, record, settled
from tests.support.rubrics import written
from tests.support.stored_agents import agent_opening, store_agents, store_prompt

SHARED = ("Be brief.", "Within 30 days.", "Refund me.")
OWN = ("the P bot", "the Q bot", "Notes for P", "Notes for Q", "Denied by the bank", "Good news")


def among(words, page):
    return tuple(one for one in words if one in page.text)


@pytest.fixture
def agents(arena):
    """People chose Q on the agents' prompt, and P on another."""
    update_arena(arena, show_answers=True)
    prompt = store_agents(arena, external_id="refund", reference=["2"])
    votes = [row | {"prompt_id": "refund"} for row in record("P", "Q", 0, 6)]
    votes += [row | {"prompt_id": "other"} for row in record("P", "Q", 6, 0)]
    load_rows(arena, votes, source="crowd")
    assert Vote.objects.filter(prompt=prompt).count() == 6
    return arena


def model_page(arena, name):
    return reverse("model", args=["test", arena.contestants.get(name=name).pk])


def test_a_models_page_shows_its_own_opening_only_with_its_answers(agents, client):
    url = model_page(agents, "Q")

    assert among(SHARED + OWN, settled(client, url)) == SHARED
    assert among(OWN, client.post(url)) == ("the Q bot", "Notes for Q", "Good news")


@pytest.mark.parametrize("undone", ["P", "Q", "PQ"])
def test_withdrawing_a_rival_publishes_nobodys_own_opening(agents, client, undone):
    for name in undone:
        agents.contestants.get(name=name).answers.update(is_withdrawn=True)

    assert among(SHARED + OWN, settled(client, model_page(agents, "Q"))) == SHARED


def test_steps_are_counted_for_every_model_of_an_arena_that_has_any(agents, client):
    load_rows(agents, answers_for("P", 1))

    def steps(name):
        return settled(client, model_page(agents, name)).context["steps"]

    assert steps("P") == {"answers": 2, "mean": 1, "most": 2}
    assert steps("Q") == {"answers": 1, "mean": 0, "most": 0}
    agents.prompts.get(external_id="refund").answers.update(is_withdrawn=True)
    assert steps("P") is None


def test_scored_items_show_the_steps_on_request(agents, client):
    url = reverse("benchmark-duel", args=["test", grade(agents, "numeric").pk])

    assert among(SHARED + OWN, settled(client, url)) == SHARED
    assert among(OWN, client.post(url)) == OWN


def test_disputes_show_the_steps_on_request(agents, client):
    rule(judge := new_judge(agents, "P"), [(1, 0)])
    url = reverse("report-card-disputes", args=["test", judge.source.pk])

    assert among(SHARED + OWN, ready(client, "report-card-disputes", judge.source)) == SHARED
    assert among(OWN, client.post(url)) == OWN


def test_a_report_cards_json_has_every_part_of_a_dispute(agents):
    rule(judge := new_judge(agents, "P"), [(1, 0)])

    [dispute] = card(judge.source.name)["disputes"]

    prompt = agents.prompts.get(external_id="refund")
    assert from_json(dispute["prompt_messages"]) == prompt.messages
    for side in dispute["sides"]:
        answer = prompt.answers.get(contestant__name=side["model"])
        assert from_json(side["answer_messages"] or ()) == (answer.messages if answer.steps else ())
        assert from_json(side["answer_opening"] or ()) == answer.opening
        assert side["answer_turns"] == [answer.messages[-1].text]


def test_a_rubric_finds_and_shows_what_all_models_were_given(agents, owner_client):
    url = reverse("rubric", args=["test", written(agents, ["Polite"]).pk])

    assert among(SHARED + OWN, owner_client.get(url, {"q": "refund me"})) == SHARED


def test_conversations_that_diverge_are_known_by_one_of_their_questions(agents, owner_client):
    url = reverse("rubric", args=["test", written(agents, ["Polite"]).pk])
    assert "its own question" not in owner_client.get(url).text
    answers = agents.contestants.get(name="Q").answers

    answers.update(opening=item_of(["Pay me back."]))

    assert "its own question, such as “<bdi>Refund me." in owner_client.get(url).text


def test_a_private_prompts_answers_never_supply_its_item(arena):
    prompt = store_agents(arena, is_private=True)
    prompt.answers.update(opening=agent_opening("Q"))
    prompt.messages = item_of(["Hidden"])

    assert shared_items([prompt]) == {prompt.pk: item_of(["Hidden"])}


def test_the_list_of_prompts_tells_apart_those_with_one_question(agents, owner_client):
    texts = ["Open 9 to 5.", "Open all night.", "x" * 99 + "1", "x" * 99 + "2"]
    prompts = [
        store_prompt(agents, (Message("user", [DocumentPart(text), TextPart("When?")]),))
        for text in texts
    ]

    page = owner_client.get(reverse("manage", args=["test"]))

    marks = (*texts[:2], *(prompt.digest[:6] for prompt in prompts))
    assert among(marks + OWN[:2], page) == marks


def test_an_item_is_summed_up_without_quoting_its_system_prompt():
    system, question = agent_opening("P")
    history = Message("user", [MediaPart("image", "a.png")]), Message("assistant", "Yes?")

    assert besides_question(item_of(["Hello"])) == ""
    assert besides_question((system, *history, question, *item_of(["", "More"])[1:])) == (
        "system prompt · 2 turns · 2 earlier messages · 1 image · 2 documents: Policy; Notes for P."
    )
