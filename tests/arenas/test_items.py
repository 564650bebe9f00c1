import pytest

from arena.arenas.items import has_words
from arena.messages.items import item_of
from arena.messages.parts import DocumentPart, Message, TextPart
from tests.support.stored_agents import agent_opening, store_prompt


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("REFUND", ["rich"]),
        ("30 days", ["rich"]),
        ("policy", ["rich"]),
        ('"größe" (1+1)\\', ["odd"]),
        ("再见", ["plain"]),
        ("content", ["plain"]),
        ("user", []),
        (".*", []),
    ],
)
def test_words_are_found_in_any_text_and_not_in_the_json_around_it(arena, words, found):
    odd = Message("user", [DocumentPart('A\n"Größe" (1+1)\\ x'), TextPart("Why?")])
    items = {"rich": agent_opening("P"), "odd": (odd,), "plain": item_of(["Content?", "再见"])}
    for name, item in items.items():
        store_prompt(arena, item, external_id=name)

    assert [one.external_id for one in arena.prompts.filter(has_words(words))] == found
