"""One small model, through llama.cpp and in this process."""

import asyncio
import math

import pytest
import torch

from arena.messages.parts import ToolDefinition
from arena.providers import (
    Fault,
    Finish,
    Message,
    ModelSettings,
    NotSupported,
    ProviderError,
    provider_for,
)
from arena.providers.local import _weights
from tests.support import real_model

QUESTION = [Message("user", "What is the capital of France?")]


def use(kind, model, action, address=""):
    async def run():
        settings = ModelSettings(kind, model, address, temperature=0, max_tokens=24, timeout=300)
        async with provider_for(settings) as provider:
            return await action(provider)

    return asyncio.run(run())


def test_llama_cpp_and_the_local_model_agree_on_words_counts_and_chances():
    def ask(provider):
        return provider.token_logprobs(QUESTION, alternatives=3)

    local = use("local", real_model.weights(), ask)
    with real_model.llama_server() as address:
        served = use("openai", "any", ask, address)
        short = use("openai", "any", lambda one: one.complete(QUESTION, max_tokens=2), address)
        with pytest.raises(NotSupported):
            use("openai", "any", lambda one: one.log_likelihood("A cat sat."), address)

    assert local.text[:31] == served.text[:31] == "The capital of France is Paris."
    assert (local.finish, short.finish) == (Finish.STOP, Finish.LENGTH)
    assert local.usage.input_tokens == served.usage.input_tokens > 20
    assert not served.usage.is_estimate
    assert [len(one.chances[0].alternatives) for one in (local, served)] == [3, 3]
    assert local.chances[0].logprob == pytest.approx(served.chances[0].logprob, abs=0.1)


def test_a_local_likelihood_is_the_networks_own_loss_and_scores_each_token_once():
    text = "The cat sat on the mat, and the dog lay by the door."
    found = use("local", real_model.weights(), lambda one: one.log_likelihood(text))
    weights = _weights(real_model.weights())
    tokens = torch.tensor([[weights.tokenizer.bos_token_id, *weights.tokenizer.encode(text)]])
    loss = weights.network(tokens, labels=tokens).loss.item()
    windowed = weights.likelihood(text, window=4).logprobs

    assert math.isclose(found.total, -loss * (tokens.shape[1] - 1), rel_tol=1e-4)
    assert len(windowed) == len(found.logprobs)
    assert windowed[:4] == pytest.approx(found.logprobs[:4], abs=1e-3)
    last = weights.network(tokens[:, 2:6]).logits[0, -1].log_softmax(-1)[tokens[0, 6]].item()
    assert windowed[5] == pytest.approx(last, abs=1e-3)


def test_a_local_model_stops_at_its_limit_and_refuses_what_it_cannot_hold():
    short = use("local", real_model.weights(), lambda one: one.complete(QUESTION, max_tokens=2))
    with pytest.raises(ProviderError, match="it takes 8,192"):
        use("local", real_model.weights(), lambda one: one.complete([Message("user", "a " * 9000)]))

    assert (short.text, short.finish) == ("The capital", Finish.LENGTH)


def test_a_folder_with_no_model_says_so(tmp_path):
    with pytest.raises(ProviderError, match="cannot be loaded") as raised:
        use("local", str(tmp_path), lambda one: one.complete(QUESTION))

    assert raised.value.fault == Fault.SETUP


def test_a_local_model_whose_template_has_no_tools_refuses_them():
    chat = [Message("system", [ToolDefinition("find")]), *QUESTION]

    with pytest.raises(ProviderError, match="leaves out tools") as raised:
        use("local", real_model.weights(), lambda one: one.complete(chat))

    assert raised.value.fault == Fault.REQUEST
