"""Storing what a model writes, turn by turn."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from arena.arenas.actions import arena_locked
from arena.arenas.answers import ending_of, measured_answer
from arena.arenas.models.arenas import Arena
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.queries import prompts_with_text
from arena.endpoints.models.endpoints import Endpoint
from arena.generation.models import PartialAnswer
from arena.messages.answers import answer_of, written_texts
from arena.providers import Message, ProviderError, Reply
from arena.providers.records import chat_of


def next_chat(arena: Arena, endpoint: Endpoint, prompt_id: int) -> Sequence[Message] | None:
    """Return the messages that ask for the first missing turn, or None if the prompt has gone."""
    prompt = prompts_with_text(arena).filter(pk=prompt_id).first()
    if prompt is None:
        return None
    return chat_of(prompt.questions, written_texts(_draft(endpoint, prompt).messages))


def save_turn(
    arena: Arena, endpoint: Endpoint, prompt_id: int, chat: Sequence[Message], reply: Reply
) -> bool:
    """Store the reply to `chat`, and return whether the answer is now whole."""
    with arena_locked(arena):
        prompt = prompts_with_text(arena).filter(pk=prompt_id).first()
        if prompt is None:
            return False
        # Counted from the call, in case a worker that lost its lease saves the same turn too.
        turn = len(chat) // 2
        draft = _draft(endpoint, prompt)
        draft.messages = answer_of([*written_texts(draft.messages)[:turn], reply.transcript])
        draft.endings = [*draft.endings[:turn], ending_of(reply.finish)]
        draft.error = ""
        if turn + 1 < len(prompt.questions):
            draft.save()
            return False
        _publish(draft, endpoint)
        return True


def save_failure(arena: Arena, endpoint: Endpoint, prompt_id: int, error: ProviderError) -> None:
    with arena_locked(arena):
        prompt = prompts_with_text(arena).filter(pk=prompt_id).first()
        if prompt is not None:
            draft = _draft(endpoint, prompt)
            draft.error = str(error)
            draft.save()


def _draft(endpoint: Endpoint, prompt: Prompt) -> PartialAnswer:
    known = PartialAnswer.objects.filter(prompt=prompt, contestant=endpoint.contestant).first()
    return known or PartialAnswer(prompt=prompt, contestant=endpoint.contestant)


def _publish(draft: PartialAnswer, endpoint: Endpoint) -> None:
    slot: dict[str, Any] = {"prompt_id": draft.prompt_id, "contestant_id": draft.contestant_id}
    taken = set(Answer.objects.filter(**slot).values_list("sample", flat=True))
    sample = next(number for number in count() if number not in taken)
    names = endpoint.contestant.name, endpoint.model
    measured_answer(draft.messages, *names, sample=sample, endings=draft.endings, **slot).save()
    PartialAnswer.objects.filter(**slot).delete()
