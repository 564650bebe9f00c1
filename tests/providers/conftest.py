import asyncio

import pytest

from arena.providers import Message, ModelSettings, ProviderError, Reply, provider_for

HELLO = [Message("user", "Hello")]
KEY = "plain-words-for-a-key"


@pytest.fixture
def use(models):
    """Calls `action` with a provider whose model gives these replies."""

    def use(kind, *replies, action=lambda one: one.complete(HELLO), **options):
        models.script("m", *replies)
        address = models.url if kind == "openai" else models.root
        settings = ModelSettings(kind, "m", **{"address": address, "key": KEY} | options)

        async def run():
            async with provider_for(settings) as provider:
                return await action(provider)

        return asyncio.run(run())

    return use


@pytest.fixture
def failure(use):
    def failure(*arguments, **options):
        reply = Reply()
        with pytest.raises(ProviderError) as raised:
            use(*arguments, action=lambda one: one.complete(HELLO, into=reply), **options)
        return raised.value, reply

    return failure
