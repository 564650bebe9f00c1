"""Stored answers of agents that each had a system prompt and documents of their own."""

from arena.arenas.answers import measured_answer
from arena.messages.items import item_digest, opening_of
from arena.messages.parts import DocumentPart, Message, TextPart, ToolCall, ToolResult


def agent_opening(name):
    system = Message("system", [TextPart("Be brief."), TextPart(f"You are the {name} bot.")])
    documents = [DocumentPart("Within 30 days.", "Policy"), DocumentPart(f"Notes for {name}.")]
    return system, Message("user", [*documents, TextPart("Refund me.")])


def agent_answer(text, calls=1):
    steps = []
    for number in map(str, range(1, calls + 1)):
        steps.append(Message("assistant", [ToolCall("refund", '{"eur": 4000}', number)]))
        steps.append(Message("tool", [ToolResult("Denied by the bank", number, is_error=True)]))
    return (*steps, Message("assistant", text))


def store_prompt(arena, item, **fields):
    digests = {"digest": item_digest(item), "opening_digest": item_digest(opening_of(item))}
    return arena.prompts.create(messages=item, **digests, **fields)


def store_agents(arena, **fields):
    """The prompt has P's opening, as if P was loaded first. P makes two calls, and Q none."""
    prompt = store_prompt(arena, agent_opening("P"), **fields)
    for name, calls, opening in (("P", 2, ()), ("Q", 0, agent_opening("Q"))):
        model, _ = arena.contestants.get_or_create(name=name, loaded_name=name)
        messages = agent_answer(f"Good news, {calls}!", calls)
        measured_answer(messages, opening=opening, prompt=prompt, contestant=model).save()
    return prompt
