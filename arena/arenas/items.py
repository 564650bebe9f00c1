"""Reading what is inside prompts' items."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q

from arena.arenas.models.prompts import Answer, Prompt
from arena.db.bulk import chunks
from arena.messages.items import opening_of, trimmed
from arena.messages.parts import Messages
from arena.messages.shared_item import OwnMessages, shared_item


def shared_items(prompts: Iterable[Prompt]) -> dict[int, Messages]:
    """Return, by prompt, what all its models were given.

    A prompt's own `messages` can hold the system prompt, documents and conversation of the model
    that was loaded first.
    """
    items = {prompt.pk: prompt.messages for prompt in prompts}
    # A page may have put other words in place of a private prompt's, and these must stay.
    # Withdrawn answers count, or undoing one model's load would publish the other's system prompt.
    answers = Answer.objects.visible().filter(prompt__is_private=False).order_by("pk")
    found = defaultdict[int, list[OwnMessages]](list)
    # Answers are long, and matter only if they can hold the user's later messages.
    of_one_turn = {pk for pk, item in items.items() if all(message.parts for message in item)}
    for part in chunks(of_one_turn):
        for pk, opening in answers.filter(prompt__in=part).values_list("prompt", "opening"):
            found[pk].append(OwnMessages((), opening))
    for part in chunks(items.keys() - of_one_turn):
        for pk, *own in answers.filter(prompt__in=part).values_list(
            "prompt", "messages", "opening"
        ):
            found[pk].append(OwnMessages(*own))
    return {pk: shared_item(item, found[pk]) for pk, item in items.items()}


def shared_item_of(prompt: Prompt) -> Messages:
    return shared_items([prompt])[prompt.pk]


def has_own_opening(answer: Answer, shared: Messages) -> bool:
    """Tell whether this model was at first given more than the `shared` item shows."""
    opening = answer.opening or opening_of(answer.prompt.messages)
    return trimmed(opening) != trimmed(opening_of(shared))


def has_words(words: str) -> Q:
    """Match the prompts that have these words in a message, a document or a document's title."""
    # SQLite holds JSON with all but ASCII escaped, and PostgreSQL without.
    spellings = (json.dumps(words, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False))
    within_a_text = r'"(content|text|title)": ?"([^"\\]|\\.)*'
    return Q(messages__iregex=f"{within_a_text}({'|'.join(map(re.escape, spellings))})")
