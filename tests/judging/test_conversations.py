"""Judges and rubrics, on stored answers with tools and with openings of their own."""

import pytest

from arena.endpoints.actions import connect_model
from arena.judging.models import Verdict
from arena.messages.parts import Message
from arena.rubrics.models import ActionabilityTrial, RubricGeneration
from arena.util.errors import UserError
from tests.support.helpers import command
from tests.support.judging import judge
from tests.support.rubrics import written
from tests.support.stored_agents import store_agents

pytestmark = pytest.mark.django_db(transaction=True)


def rubric(*options):
    return command("rubric", "--arena", "test", "--name", "Basics", "--model", "owl", *options)


@pytest.mark.parametrize(("method", "reply"), [("pairwise", "[[A]]"), ("score", "[[7]]")])
def test_a_judge_gets_the_steps_and_nobodys_own_system_prompt(arena, models, method, reply):
    store_agents(arena)
    models.script("owl", [reply])

    judge(models, "--method", method)

    asked = [seen.prompt for seen in models.seen]
    assert Verdict.objects.exclude(value=None).count() == len(asked) == 2
    assert all("Be brief." in text and " bot." not in text for text in asked)
    assert all(words in "".join(asked) for words in ("Denied by", "Notes for P", "Notes for Q"))


def test_criteria_are_written_and_tried_on_what_all_models_were_given(arena, models):
    store_agents(arena)
    connect_model(arena, "owl", address=models.url)
    models.script(
        "owl", lambda seen: ["Yes" if "<criterion>" in seen.prompt else "- Polite\n- Warm"]
    )

    rubric("--from", "model")
    rubric("--actionability")

    assert ActionabilityTrial.objects.filter(was_met=True).count() == 2
    for text in (str(seen.body) for seen in models.seen):
        assert all(words in text for words in ("Be brief.", "Within 30 days.", "Refund me.")), text
        assert not any(words in text for words in (" bot.", "Notes for"))


def test_conversations_that_share_nothing_get_no_criteria_and_no_trials(arena, models):
    store_agents(arena).answers.filter(contestant__name="Q").update(
        opening=(Message("user", "Hi"),)
    )
    written(arena, ["Polite"])
    connect_model(arena, "owl", address=models.url)

    for options in (["--from", "model"], ["--actionability"]):
        with pytest.raises(UserError, match="1 prompt is not done"):
            rubric(*options)

    assert "share no message" in RubricGeneration.objects.get().error
    assert "share no question" in ActionabilityTrial.objects.get().error
    assert models.seen == []
