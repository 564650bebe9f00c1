"""One call, in a chat that every provider accepts."""

import re
from dataclasses import dataclass

from arena.evals.asking import Model
from arena.evals.solvers.base import Solved, TaskState
from arena.messages.chats import normalised
from arena.providers import Message, ProviderError
from arena.providers.provider import OUT_OF_TOKENS
from arena.providers.sendable import BEGIN, SILENCE, with_user_first

GO_ON = "(Go on.)"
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
    """At most one system message, then turns that alternate from the user's to the user's.

    A tool's result may stand in for the user's turn.
    """
    chat: list[Message] = []
    for message in (Message("system", state.description), *state.messages):
        is_blank = message.is_blank
        if is_blank and message.role == "system":
            continue
        is_late = message.role == "system" and bool(chat) and chat[-1].role != "system"
        role = "user" if is_late else message.role
        chat.append(Message(role, SILENCE if is_blank else message.parts))
    chat = list(with_user_first(normalised(chat)))
    if not chat or chat[-1].role not in ("user", "tool"):
        chat.append(Message("user", GO_ON if len(chat) > 1 else BEGIN))
    return chat
