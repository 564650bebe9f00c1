"""One call, in a chat that every provider accepts."""

import re
from dataclasses import dataclass

from arena.evals.asking import Model
from arena.evals.solvers.base import Solved, TaskState
from arena.providers import Message, ProviderError
from arena.providers.provider import OUT_OF_TOKENS

BEGIN, GO_ON, SILENCE = "(Begin.)", "(Go on.)", "(Says nothing.)"
_TAG = re.compile(r"</?think(?:ing)?>")


@dataclass(frozen=True)
class Plain:
    model: Model
    temperature: float | None = None  # None is the model's own

    async def solve(self, state: TaskState) -> Solved:
        try:
            reply = await self.model.ask(chat_for(state), temperature=self.temperature)
        except ProviderError as error:
            # That is the model's own doing, unlike a filtered or an empty reply.
            if str(error) != OUT_OF_TOKENS:
                raise
            return Solved("", "The model ran out of tokens before it answered.")
        return Solved(
            reply.answer, _TAG.sub("", reply.transcript.removesuffix(reply.answer)).strip()
        )


def chat_for(state: TaskState) -> list[Message]:
    """At most one system message, then turns that alternate from the user's to the user's."""
    chat: list[Message] = []
    for message in (Message("system", state.description), *state.messages):
        role, text = message.role, message.text
        if not text.strip():
            if role == "system":
                continue
            text = SILENCE
        is_open = bool(chat) and chat[-1].role != "system"
        if role == "system" and is_open:
            role = "user"
        if role == "assistant" and not is_open:
            chat.append(Message("user", BEGIN))
        if chat and chat[-1].role == role:
            text = f"{chat.pop().text}\n\n{text}"
        chat.append(Message(role, text))
    if not chat or chat[-1].role != "user":
        chat.append(Message("user", GO_ON if len(chat) > 1 else BEGIN))
    return chat
