"""Have two small open models serve the customers of a made-up shop, on a CPU.

    pip install torch transformers
    python -m scripts.make_demo_agents

Their chat template has no place for tools, so `as_plain_chat` writes the tools, calls and results
as text. Each output is constrained to begin as a call of one of the tools, or as a reply. The
models choose which, and write the values and the words. Decoding is greedy. What they did is
written unedited to arena/demo/agents.jsonl, in OpenAI's form.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from arena.formats.json_rows import write_json_lines
from scripts.demo_shop import POLICY, TASKS, TOOLS, Shop

OUTPUT = Path(__file__).resolve().parent.parent / "arena" / "demo" / "agents.jsonl"
MODELS = ["HuggingFaceTB/SmolLM2-360M-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct"]
MAX_STEPS = 4
MAX_NEW_TOKENS = 100

Json = dict[str, Any]


class Model:
    def __init__(self, repository: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(repository)
        self.network = AutoModelForCausalLM.from_pretrained(repository, dtype=torch.bfloat16)
        self.vocabulary = list(range(len(self.tokenizer)))
        self.starts = [self.tokenizer.encode(start) for start in allowed_starts()]
        self.cache = DynamicCache()
        self.cached_tokens: list[int] = []

    def next_step(self, chat: list[Json]) -> str:
        text = self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        tokens = self.tokenizer.encode(text)
        self._keep_shared_start(tokens)
        [output] = self.network.generate(
            torch.tensor([tokens]),
            attention_mask=torch.ones(1, len(tokens)),
            past_key_values=self.cache,
            max_new_tokens=MAX_NEW_TOKENS,
            do_sample=False,
            prefix_allowed_tokens_fn=lambda _, text: self._allowed(text[len(tokens) :].tolist()),
        )
        self.cached_tokens = output.tolist()[:-1]
        return str(self.tokenizer.decode(output[len(tokens) :], skip_special_tokens=True))

    def _allowed(self, written: list[int]) -> list[int]:
        count = len(written)
        starts = [start for start in self.starts if start[:count] == written and start != written]
        return [start[count] for start in starts] or self.vocabulary

    def _keep_shared_start(self, tokens: list[int]) -> None:
        for shared, (old, new) in enumerate(zip(self.cached_tokens, tokens, strict=False)):
            if old != new:
                self.cache.crop(shared - len(self.cached_tokens))
                return


def allowed_starts() -> list[str]:
    """Return each kind of output as far as its first argument's value."""
    first_arguments = {"reply": "text"}
    for tool in TOOLS:
        first_arguments[tool["function"]["name"]] = tool["function"]["parameters"]["required"][0]
    return [f'{{"name": "{name}", "arguments": {{"{key}":' for name, key in first_arguments.items()]


def tools_as_text() -> str:
    lines = ['Answer with one call, as {"name": ..., "arguments": {...}}. The tools are:']
    for tool in TOOLS:
        function = tool["function"]
        arguments = ", ".join(function["parameters"]["properties"])
        lines.append(f"{function['name']}({arguments}): {function['description']}")
    lines.append("reply(text): Write to the customer. This ends your turn.")
    return "\n".join(lines)


def as_plain_chat(task: Json, steps: list[Json]) -> list[Json]:
    documents = [f"{one['title']}: {one['text']}" for one in task.get("context", [])]
    question = {"role": "user", "content": "\n\n".join([*documents, task["prompt"]])}
    system = {"role": "system", "content": f"{POLICY}\n\n{tools_as_text()}"}
    return [system, *map(as_plain_message, [*task.get("history", []), question, *steps])]


def as_plain_message(message: Json) -> Json:
    if message["role"] == "user":
        return message
    if message["role"] == "tool":
        content = f"Tool result: {message['content']}\nIf you are done, use reply."
        return {"role": "user", "content": content}
    if "tool_calls" in message:
        function = message["tool_calls"][0]["function"]
        step = {"name": function["name"], "arguments": json.loads(function["arguments"])}
    else:
        step = {"name": "reply", "arguments": {"text": message["content"]}}
    return {"role": "assistant", "content": json.dumps(step)}


def as_openai_message(output: str, call_id: str) -> Json:
    """Read the output's first JSON object. If that is no call or reply, keep it all as text."""
    try:
        step, _ = json.JSONDecoder().raw_decode(output)
        if step["name"] == "reply":
            return {"role": "assistant", "content": step["arguments"]["text"]}
        function = {"name": step["name"], "arguments": json.dumps(step["arguments"])}
    except (ValueError, KeyError, TypeError):
        return {"role": "assistant", "content": output}
    call = {"id": call_id, "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def serve_customer(model: Model, task: Json) -> list[Json]:
    """Return the model's messages and the shop's, until it replies or runs out of steps."""
    shop = Shop()
    steps: list[Json] = []
    for number in range(1, MAX_STEPS + 1):
        output = model.next_step(as_plain_chat(task, steps))
        print(task["prompt_id"], output, file=sys.stderr)
        message = as_openai_message(output, f"call_{number}")
        steps.append(message)
        if "tool_calls" not in message:
            break
        [call] = message["tool_calls"]
        result = shop.call(call["function"]["name"], json.loads(call["function"]["arguments"]))
        steps.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
    return steps


def logged(name: str, task: Json, steps: list[Json]) -> Json:
    row = {"model": name, **task, "system": POLICY, "tools": TOOLS}
    question = {"role": "user", "content": row.pop("prompt")}
    return row | {"messages": [question, *steps]}


def main() -> None:
    rows = []
    for repository in MODELS:
        model, name = Model(repository), repository.split("/")[1]
        rows += [logged(name, task, serve_customer(model, task)) for task in TASKS]
    with OUTPUT.open("w", encoding="utf-8") as file:
        write_json_lines(file, rows)


if __name__ == "__main__":
    main()
