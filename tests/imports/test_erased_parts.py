"""What is undone or deleted leaves no part of an item or an answer in any table."""

import pytest

from arena.arenas.models.prompts import Answer, Prompt
from arena.cleanup.deleted_arenas import delete_arena, purge_deleted_arenas
from arena.jobs.models import Job
from arena.messages.items import item_digest
from tests.support.helpers import command, load_rows
from tests.support.rich_items import full_rows
from tests.support.whole_site import whole_site

pytestmark = pytest.mark.django_db(transaction=True)
SECRET = "xylophone"


def undo_first():
    command("undo", Job.objects.earliest("pk").pk, "--arena=test")


def delete(arena):
    delete_arena(arena)
    purge_deleted_arenas(60)


def chat(model, *texts):
    roles = ["system", *["user", "assistant"] * len(texts)]
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    return {"model": model, "prompt_id": "1", "messages": messages}


def asked(model, **more):
    return {"model": model, "prompt": "Why?", "answer": "So."} | more


@pytest.mark.parametrize("remove", [delete, lambda _: undo_first()], ids=["delete", "undo"])
def test_no_part_is_left(arena, remove):
    load_rows(arena, full_rows(SECRET))
    assert SECRET in whole_site()

    remove(arena)

    assert SECRET not in whole_site()


@pytest.mark.parametrize(
    ("undone", "kept"),
    [
        (asked("P", system=SECRET, context=SECRET), asked("Q", system="Be brief.")),
        (
            chat("P", SECRET, SECRET, "Who?", SECRET, "Ah."),
            chat("Q", "Be brief.", "Hello", "Who?", "Ann", "Ah."),
        ),
        (
            chat("P", "Be brief.", "Hello", "Who?", SECRET, "Ah."),
            chat("Q", "Be brief.", "Hello", "Who?", "Ann", "Ah."),
        ),
    ],
)
def test_a_prompt_that_stays_keeps_only_what_its_answers_were_given(arena, undone, kept):
    load_rows(arena, [undone])
    load_rows(arena, [kept], "later.jsonl")
    trace = Answer.objects.get(contestant__name="Q").trace
    assert Prompt.objects.count() == 1

    undo_first()

    assert SECRET not in whole_site()
    load_rows(arena, [kept], "again.jsonl")
    answer = Answer.objects.get()
    assert (answer.trace, answer.prompt.digest) == (trace, item_digest(answer.prompt.messages))


def test_a_prompt_keeps_what_a_remaining_answer_shared(arena):
    load_rows(arena, [asked("P", system="Be kind.")])
    load_rows(arena, [asked("Q", system="Be brief."), asked("R", system="Be kind.")], "b.jsonl")

    undo_first()

    given = [one.trace.messages[0].text for one in Answer.objects.order_by("pk")]
    assert given == ["Be brief.", "Be kind."]
