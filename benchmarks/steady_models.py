"""A simulated OpenAI-compatible server that streams Markdown at a steady pace, at little cost.

python -m benchmarks.steady_models PORT TOKENS
"""

import asyncio
import json
import sys
from functools import partial
from itertools import count, cycle, islice

import uvloop

FIRST_TOKEN_SECONDS = 0.3
TOKENS_PER_SECOND = 20
_TEXT = (
    "The **short answer** is that it depends on how the work is shared out, and on what each "
    "part waits for.\n\n- Measure `before` you change it.\n- Change one thing at a time.\n\n"
)
_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
_numbers = count()


def _event(data: str) -> bytes:
    body = f"data: {data}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(body), body)


def _chunk(text: str, finish: str | None = None) -> bytes:
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
    about = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "steady"}
    return _event(json.dumps(about | {"choices": [choice]}))


def _rest_of_answer(tokens: int) -> list[bytes]:
    words = [_chunk(f" {word}") for word in islice(cycle(_TEXT.split(" ")), tokens - 1)]
    usage = {"choices": [], "usage": {"prompt_tokens": 20, "completion_tokens": tokens}}
    words[-1] += _chunk("", "stop") + _event(json.dumps(usage)) + _event("[DONE]") + b"0\r\n\r\n"
    return words


async def _answer(
    words: list[bytes], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    try:
        while head := (await reader.readuntil(b"\r\n\r\n")).lower():
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            await asyncio.sleep(FIRST_TOKEN_SECONDS)
            # No two answers are the same, so no cache of rendered text can help.
            writer.write(_HEAD + _chunk(f"Answer {next(_numbers)}."))
            for word in words:
                await asyncio.sleep(1 / TOKENS_PER_SECOND)
                writer.write(word)
    except (asyncio.IncompleteReadError, ConnectionError, RuntimeError):
        writer.close()


async def _serve(port: int, tokens: int) -> None:
    answer = partial(_answer, _rest_of_answer(tokens))
    server = await asyncio.start_server(answer, "127.0.0.1", port, backlog=2048)
    print("Listening", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(*map(int, sys.argv[1:])))
