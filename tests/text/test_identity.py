import json

import pytest

from arena.text.identity import names_its_author


@pytest.mark.parametrize(
    "text",
    [
        "I am Claude, happy to help.",
        "Hi! I’m **ChatGPT**.",
        "My name is Vicuna, and I'm a language model.",
        "I am a large language model, trained by Google.",
        "As an AI developed by OpenAI, I cannot.",
        "I was created by researchers at Meta.",
        "I'm an AI assistant named Qwen.",
        "I am Zorblax, your helper.",
        "I'm Zed, a helpful, harmless AI assistant made by Anthropic.",
        "I'm just a type of AI that was trained by Google.",
        "I'm sorry, but as an AI language model from OpenAI, my knowledge ends in 2021.",
        "I can't browse as an AI developed by OpenAI.",
        "This is fine. I am zorblax-9b.",
        "I am ZORBLAX-9B.",
        "my name is zorblax",
        "I'm an AI assistant called zorblax.",
        "i'm zorblax, a language model.",
        "I'm zed, an AI made by Anthropic.",
        "Well, as claude, i cannot.",
    ],
)
def test_an_answer_that_names_its_author_is_flagged(text):
    assert names_its_author(text, "acme/zorblax-9b")


@pytest.mark.parametrize(
    "text",
    [
        "Fry it in palm oil.",
        "A llama carries 30 kg.",
        "I am a llama, said the llama.",
        "I am Claude Monet, and I paint lilies.",
        "GPT-4 is a model developed by OpenAI.",
        "As an AI language model, I have no opinions.",
        "I am a recruiter from Google.",
        "As an alternative, use a model from Hugging Face.",
        "As an alternative, I suggest a model from Hugging Face, which I like.",
        "As an example, the model developed by Google is BERT.",
        "GPT-4 serves as a language model from OpenAI",
        "GPT-4 serves as a language model from OpenAI, and I can describe it.",
        "As a language model from OpenAI, GPT-4 writes well.",
        "I'm happy to explain the model developed by Google.",
        "I'm happy to explain the model called Llama.",
        "I'm a fan of the model developed by Google.",
        "I'm new here.",
        "I'm new, a beginner with this model.",
        "Sold as new, I think.",
        "Try a model such as llama, I suggest.",
        "I'm sure, a model from Google would do.",
        "I am philosophical about it.",
    ],
)
def test_an_ordinary_word_is_not(text):
    assert not names_its_author(text, "new")
    assert not names_its_author(text, "llama-13b")


def test_exactly_the_three_known_cases_in_mt_bench_are_flagged(data):
    flagged = {
        (row["model_id"], row["question_id"])
        for path in (data / "mt-bench/model_answer").iterdir()
        for row in map(json.loads, path.read_text("utf-8").splitlines())
        if any(names_its_author(turn, row["model_id"]) for turn in row["choices"][0]["turns"])
    }

    assert flagged == {("claude-v1", 91), ("claude-v1", 100), ("claude-v1", 102)}
