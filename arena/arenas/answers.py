from collections.abc import Iterator
from typing import Any

from arena.arenas.models.prompts import Answer, Ending, Prompt
from arena.messages.answers import (
    answer_digest,
    final_texts,
    is_blank_reply,
    is_from_model,
    is_logged,
    replies_of,
    step_count,
    without_reasoning,
)
from arena.messages.items import split_at_placeholders, turns_given
from arena.messages.parts import Messages, TextPart, ToolCall, parts_of
from arena.providers import Finish
from arena.text.identity import names_its_author
from arena.text.style import style_of_texts
from arena.util.digests import text_digest


def measured_answer(
    messages: Messages, *names: str, opening: Messages = (), **fields: Any
) -> Answer:
    """Return an answer that is not yet saved. `names` are those that its author goes by."""
    shown = without_reasoning(messages)
    # A conversation that was logged is worth reading even if the model said nothing in one turn.
    counts_as_blank = all if is_logged(messages) else any
    answer = Answer(
        messages=messages,
        opening=opening,
        digest=answer_digest(messages, opening),
        wording=text_digest(" ".join(_own_words(split_at_placeholders(shown)[0])).split()),
        steps=step_count(messages),
        is_blank=counts_as_blank(map(is_blank_reply, replies_of(shown))),
        **fields,
    )
    # Style is only ever set against a rival's, and a log's includes the turns that they share.
    answer.style = style_of_texts(final_texts((*_turns_given(answer), *messages)))
    suspects = [text for text in _own_words(shown) if names_its_author(text, names)]
    # The prompt can only excuse a name, so a load need not read it for the other answers.
    given = _words_of_user(answer) if suspects else []
    answer.names_author = any(names_its_author(text, names, given) for text in suspects)
    return answer


def _own_words(messages: Messages) -> Iterator[str]:
    own = (message for message in messages if message.role == "assistant")
    for message in own:
        for part in message.parts:
            if isinstance(part, TextPart):
                yield part.text
            elif isinstance(part, ToolCall):
                yield f"{part.name} {part.arguments}"


def _item_of(answer: Answer) -> Messages:
    item: Messages = Prompt.objects.values_list("messages", flat=True).get(pk=answer.prompt_id)
    return item


def _turns_given(answer: Answer) -> Messages:
    has_history = any(map(is_from_model, answer.opening))
    return turns_given(_item_of(answer), answer.opening) if has_history else ()


def _words_of_user(answer: Answer) -> list[str]:
    """A system prompt excuses nothing, as voters may not get to see it."""
    messages = (*_item_of(answer), *answer.opening, *answer.messages)
    asked = (one for one in messages if one.role == "user")
    return [part.text for part in parts_of(asked, TextPart)]


def ending_of(finish: Finish | None) -> Ending:
    if finish == Finish.STOP:
        return Ending.COMPLETE
    return Ending.LENGTH if finish == Finish.LENGTH else Ending.CUT_OFF
