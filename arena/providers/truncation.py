"""Noticing that a server cut a prompt to fit its context, and answered without saying so."""

import re

from arena.messages.parts import Message
from arena.providers.errors import Fault, ProviderError
from arena.providers.provider import Request
from arena.providers.records import Usage, most_input_tokens, texts_in

OLLAMA_DEFAULT_CONTEXT = 4096
# People choose contexts such as 4,096 or 10,000. Ollama keeps that many tokens of a long prompt,
# or in later versions half as many and a few more.
_ROUND_SIZES = (512, 500)
_NEAR = range(-1, 5)
# Tokenizers split a text into words before they merge letters, so a word takes a token at least.
# Chinese and Japanese have no spaces, and few tokens longer than three characters.
_WORD = re.compile(r"[\u3040-\u9fff]{1,3}|[^\W_][^\s!-/:-@\[-`{-~\u3040-\u9fff]*")
_MOST_LETTERS_PER_TOKEN = 16
# This allows for the tokens that do join two words, such as "don't".
_TOKENS_PER_WORD = 0.75


def fewest_tokens(*texts: str) -> int:
    """A count that even a compact tokenizer exceeds. Runs of spaces or symbols add nothing."""
    words = [word for text in texts for word in _WORD.findall(text)]
    pieces = sum(max(len(word) // _MOST_LETTERS_PER_TOKEN, 1) for word in words)
    return int(pieces * _TOKENS_PER_WORD)


def is_surely_cut(request: Request, usage: Usage) -> bool:
    """Whether the server read just a context's worth of tokens, and too few for this prompt.

    A low count alone proves nothing, since some servers leave out what they had cached.
    """
    return _is_round(usage.input_tokens) and _is_too_few(request, usage)


def may_be_cut_by_ollama(request: Request, usage: Usage) -> bool:
    """Whether it is worth asking. Ollama also drops earlier turns, which leaves any count."""
    given = [Message("system", request.tools), *request.messages]
    is_long = most_input_tokens(given) > OLLAMA_DEFAULT_CONTEXT
    may_have_lost_turns = is_long and len(request.turns) > 1
    return may_have_lost_turns or _is_round(usage.input_tokens) or _is_too_few(request, usage)


def cut_prompt_error(usage: Usage) -> ProviderError:
    return ProviderError(
        Fault.REQUEST,
        f"The server cut the prompt to fit its context, and read only {usage.input_tokens:,} "
        "tokens of it. Give the model a longer context: for Ollama, restart it with a larger "
        "OLLAMA_CONTEXT_LENGTH, or raise num_ctx in the model's Modelfile.",
    )


def _is_round(count: int) -> bool:
    sizes = [count - offset for offset in _NEAR]
    return any(size >= step and size % step == 0 for size in sizes for step in _ROUND_SIZES)


def _is_too_few(request: Request, usage: Usage) -> bool:
    # Cached tokens should be among the input tokens, but some gateways count them apart.
    read = usage.input_tokens + usage.cached_tokens
    # Templates shorten a tool's parameters in their own ways, so those may count for nothing.
    descriptions = (tool.description for tool in request.tools)
    return read < fewest_tokens(*texts_in(request.messages), *descriptions)
