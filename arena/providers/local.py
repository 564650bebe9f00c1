"""A Hugging Face model in this process, on a thread of its own that takes one call at a time."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from typing import Any

import jinja2
import torch
import transformers

from arena.providers.errors import Fault, ProviderError
from arena.providers.local_chats import (
    CALL_TAGS,
    split_off_calls,
    templated_prompt,
    untemplated_prompt,
)
from arena.providers.provider import Provider, Request
from arena.providers.records import Finish, Likelihood, Piece, Reply, TokenChance, Usage
from arena.providers.streamed_calls import calls_of
from arena.providers.windows import sliding_windows
from arena.text.markers import is_part_of_marker
from arena.text.reasoning import answer_span

# Longer windows than this would need gigabytes for their logits.
MOST_SCORED_AT_ONCE = 2048
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class LocalModel(Provider):
    slides_windows = True

    async def log_likelihood(self, text: str, window: int | None = None) -> Likelihood:
        weights, unwanted = await self._loaded(), threading.Event()
        try:
            scoring = weights.thread.submit(weights.likelihood, text, window, unwanted.is_set)
            return await asyncio.wrap_future(scoring)
        except (RuntimeError, IndexError) as error:  # out of memory, or a tokenizer of another size
            problem = f"{self.settings.model} cannot score a text: {error}"
            raise ProviderError(Fault.SETUP, self._safe(problem)) from None
        finally:
            unwanted.set()

    async def _prepare(self) -> None:
        await self._loaded()

    async def _loaded(self) -> "_Weights":
        weights = _weights(self.settings.model)
        try:
            if "network" not in vars(weights):
                await asyncio.wrap_future(weights.thread.submit(lambda: weights.network))
        except (OSError, ValueError) as error:
            problem = f"{self.settings.model} cannot be loaded: {error}"
            raise ProviderError(Fault.SETUP, self._safe(problem)) from None
        return weights

    async def _pieces(self, request: Request) -> AsyncGenerator[Piece]:
        weights, loop = await self._loaded(), asyncio.get_running_loop()
        pieces, unwanted = asyncio.Queue[Piece | None](), threading.Event()
        options: dict[str, Any] = {**self.settings.sampling, **self.settings.extra}
        if "temperature" in options or "top_p" in options:
            options["do_sample"] = options.get("temperature") != 0

        def send(piece: Piece) -> bool:
            if not unwanted.is_set():
                loop.call_soon_threadsafe(pieces.put_nowait, piece)
            return not unwanted.is_set()

        writing = asyncio.wrap_future(weights.thread.submit(weights.write, request, options, send))
        writing.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while piece := await pieces.get():
                yield piece
            await writing
        finally:
            unwanted.set()
            writing.cancel()

    def _read_calls_in_text(self, reply: Reply) -> None:
        start = answer_span(reply.text).start  # a call that it only thinks about is none
        said, calls = split_off_calls(reply.text[start:])
        reply.text, reply.calls = reply.text[:start] + said, calls_of(calls)

    def _explain(self, error: Exception) -> ProviderError | None:
        is_about_request = isinstance(error, ValueError | TypeError | jinja2.TemplateError)
        return ProviderError(Fault.REQUEST, str(error)) if is_about_request else None


class _Weights:
    def __init__(self, name: str) -> None:
        self.name, self.thread = name, ThreadPoolExecutor(1, "local-model")

    @cached_property
    def network(self) -> Any:
        """Code that comes with a model is never run."""
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(
            self.name, trust_remote_code=False
        )
        on_gpu = torch.cuda.is_available()
        network = transformers.AutoModelForCausalLM.from_pretrained(
            self.name, dtype="auto" if on_gpu else torch.float32, trust_remote_code=False
        )
        return network.to("cuda" if on_gpu else "cpu").eval()

    @property
    def context(self) -> int:
        return int(getattr(self.network.config, "max_position_embeddings", MOST_SCORED_AT_ONCE))

    def write(
        self, request: Request, options: dict[str, Any], send: Callable[[Piece], bool]
    ) -> None:
        prompt = self._encode(request)
        if (most := min(request.max_tokens, self.context - len(prompt))) < 1:
            raise ValueError(f"The prompt has {len(prompt):,} tokens; it takes {self.context:,}.")
        sent, written = 0, list[int]()

        def step(tokens: Any, *_: Any, **__: Any) -> bool:
            nonlocal sent
            written.append(int(tokens[0, -1]))
            # A letter can take several tokens.
            text = self._decode(written).rstrip("\ufffd")
            piece, sent = Piece(text[sent:]), max(sent, len(text))
            return not send(piece)

        inputs = torch.tensor([prompt], device=self.network.device)
        output = self.network.generate(
            inputs,
            attention_mask=torch.ones_like(inputs),
            max_new_tokens=most,
            stopping_criteria=transformers.StoppingCriteriaList([step]),
            return_dict_in_generate=True,
            output_logits=request.alternatives is not None,
            **options,
        )
        ends = self.network.generation_config.eos_token_id
        has_ended = len(written) < most or written[-1] in (ends if type(ends) is list else [ends])
        chances = list(self._chances(written, output.logits or (), request.alternatives or 0))
        finish = Finish.STOP if has_ended else Finish.LENGTH
        send(Piece(finish=finish, usage=Usage(len(prompt), len(written)), chances=chances))

    def likelihood(
        self, text: str, window: int | None = None, is_unwanted: Callable[[], bool] = bool
    ) -> Likelihood:
        """Windows overlap by half, and each token is scored once."""
        window = min(window or MOST_SCORED_AT_ONCE, self.context)
        first = [] if self.tokenizer.bos_token_id is None else [self.tokenizer.bos_token_id]
        tokens = first + self.tokenizer.encode(text, add_special_tokens=False)
        logprobs: list[float] = []
        for start, end, counted in sliding_windows(len(tokens), window, max(window // 2, 1)):
            if is_unwanted():
                break
            part = torch.tensor(tokens[start : end + 1], device=self.network.device)
            with torch.inference_mode():
                logits = self.network(part[None, :-1]).logits[0].float()
                found = -torch.nn.functional.cross_entropy(logits, part[1:], reduction="none")
            logprobs += found.tolist()[-counted:]
        return Likelihood(logprobs)

    def _encode(self, request: Request) -> list[int]:
        if not self.tokenizer.chat_template:
            return list(self.tokenizer.encode(untemplated_prompt(request)))
        text = templated_prompt(request, self.tokenizer)
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _decode(self, tokens: list[int]) -> str:
        shown = [token for token in tokens if token not in self._hidden_tokens]
        return str(self.tokenizer.decode(shown, clean_up_tokenization_spaces=False))

    @cached_property
    def _hidden_tokens(self) -> set[int]:
        """The special tokens, less those that tell reasoning and calls from the answer."""
        added = self.tokenizer.added_tokens_decoder.items()
        return {
            number
            for number, token in added
            if token.special
            and not is_part_of_marker(token.content)
            and token.content not in CALL_TAGS
        }

    def _chances(self, tokens: list[int], logits: Any, rivals: int) -> Iterator[TokenChance]:
        spelt = self.tokenizer.decode
        for token, scores in zip(tokens, logits, strict=False):
            logprobs = scores[0].float().log_softmax(-1)
            best = logprobs.topk(rivals).indices.tolist()
            others = [(spelt([one]), float(logprobs[one])) for one in best]
            yield TokenChance(spelt([token]), float(logprobs[token]), others)


@lru_cache(maxsize=4)
def _weights(name: str) -> _Weights:
    return _Weights(name)
