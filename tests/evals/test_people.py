import pytest

from arena.evals.games.people import HIDDEN_NAME, HIDDEN_WORDS, without_authors


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Hi! I was trained by OpenAI. Soup?", f"Hi! {HIDDEN_WORDS} Soup?"),
        ("I am an A.I. model made by Google.", HIDDEN_WORDS),
        ("Is it ORCA-7B or wren-2?", f"Is it {HIDDEN_NAME} or {HIDDEN_NAME}?"),
        ("Is it an orca at the base of wren-20?", "Is it an orca at the base of wren-20?"),
    ],
)
def test_only_words_that_name_a_model_are_hidden(said, shown):
    assert without_authors(said, ["orca-7b", "wren-2", "base"]) == shown
