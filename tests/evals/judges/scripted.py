import asyncio

from arena.evals.judges import Case, make_method
from arena.messages.answers import answer_of
from arena.messages.items import item_of
from arena.messages.traces import trace_of
from arena.providers import Finish, Reply


def plain_case(
    prompt=("What is 2 + 2?",),
    answer=("Four.",),
    rival=("Five.",),
    reference=("4",),
    criteria=("It is right.",),
):
    """The prompt and each answer are a text for each turn."""
    a, b = (trace_of(item_of(prompt), answer_of(texts)) for texts in (answer, rival))
    return Case(a, b if rival else None, reference, criteria)


CASE = plain_case()


class Scripted:
    """Gives its replies in turn, and then the last one again."""

    name = "scripted"

    def __init__(self, *replies):
        self.replies, self.chats, self.settings = replies, [], []

    async def ask(self, chat, **settings):
        reply = self.replies[min(len(self.chats), len(self.replies) - 1)]
        self.chats.append(list(chat))
        self.settings.append(settings)
        if isinstance(reply, Exception):
            raise reply
        return Reply(reply, finish=Finish.STOP) if isinstance(reply, str) else reply


def ruling(name, *replies, case=CASE, **options):
    return ruled_by(Scripted(*replies), name, case, **options)


def ruled_by(model, name, case=CASE, **options):
    method = make_method(name, options)
    return asyncio.run(method.rule(model, case, method.template))


def shown(name, case=CASE, template=None, **options):
    method = make_method(name, options)
    ((message,),) = method.requests(case, template or method.template)
    return message.text
