"""Prompts that outlive the load that brought them, because other loads' answers need them.

A prompt keeps its first row's item. Once that row is undone, its system prompt, documents and
conversation must go too, unless an answer that stays was given the same.
"""

from django.db.models import F, Q

from arena.arenas.models.loads import PromptClaim
from arena.arenas.models.prompts import Answer, Prompt
from arena.db.bulk import chunks
from arena.formats.records import FileKind
from arena.imports.writers.known_prompts import item_columns
from arena.messages.answers import answer_digest, is_logged
from arena.messages.chats import split_chat
from arena.messages.items import item_digest, opening_of
from arena.messages.parts import Message, Messages
from arena.messages.shared_item import with_opening


def prompts_to_inherit(loads: list[int]) -> list[int]:
    """Return those with an item from these loads, which some of their answers may not share."""
    claims = PromptClaim.objects.filter(load__in=loads, filled__icontains="messages")
    is_theirs = Q(prompt__load__in=loads) | Q(prompt__in=claims.values("prompt"))
    may_differ = ~Q(opening=[]) | ~Q(prompt__digest=F("prompt__opening_digest"))
    answers = Answer.objects.filter(is_theirs, may_differ)
    return list(answers.values_list("prompt", flat=True).distinct())


def inherit(prompts: list[int], loads: list[int]) -> None:
    """Give each prompt the item of its oldest answer from outside these loads."""
    claimed = PromptClaim.objects.exclude(load__in=loads).filter(load__kind=FileKind.PROMPTS)
    for part in chunks(prompts):
        staying = Prompt.objects.filter(pk__in=part).exclude(load__in=loads)
        for prompt in staying.exclude(pk__in=claimed.values("prompt")):
            _inherit(prompt, list(prompt.answers.exclude(load__in=loads).order_by("pk")))


def _inherit(prompt: Prompt, answers: list[Answer]) -> None:
    item = _needed_item(prompt.messages, answers) if answers else prompt.messages
    if item == prompt.messages:
        return
    columns = item_columns(item, item_digest(item))
    Prompt.objects.filter(pk=prompt.pk).update(**columns)
    # They were given the same as before, which is now the prompt's to hold.
    for answer in answers:
        if answer.opening and item_digest(answer.opening) == columns["opening_digest"]:
            digest = answer_digest(answer.messages)
            Answer.objects.filter(pk=answer.pk).update(opening=(), digest=digest)


def _needed_item(item: Messages, answers: list[Answer]) -> Messages:
    if all(answer.opening for answer in answers):
        item = with_opening(item, answers[0].opening)
    if all(is_logged(answer.messages) for answer in answers):
        # With the opening's history left in, the answer would seem to start there.
        logged_item, _ = split_chat((Message("user", ""), *answers[0].messages))
        item = with_opening(logged_item, opening_of(item))
    return item
