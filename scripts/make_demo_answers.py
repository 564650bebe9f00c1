"""Have five small open models answer the demo prompts, on a CPU.

    pip install torch transformers sentencepiece
    python scripts/make_demo_answers.py

Decoding is greedy and the answers are written unedited to arena/demo/answers.jsonl.
"""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

DEMO = Path(__file__).resolve().parent.parent / "arena" / "demo"
MODELS = [
    "google/flan-t5-small",
    "google/flan-t5-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
]
MAX_NEW_TOKENS = 512
REPETITION_PENALTY = 1.1
# The chat template's own system prompt tells the model its name, which would unblind votes.
SYSTEM_PROMPT = "You are a helpful assistant."


class Model:
    def __init__(self, repository: str) -> None:
        self.is_chat = not AutoConfig.from_pretrained(repository).is_encoder_decoder
        self.tokenizer = AutoTokenizer.from_pretrained(repository)
        if self.is_chat:
            self.network = AutoModelForCausalLM.from_pretrained(repository, dtype=torch.bfloat16)
        else:
            self.network = AutoModelForSeq2SeqLM.from_pretrained(repository)

    def converse(self, prompt_turns: list[str]) -> list[str]:
        messages = [{"role": "system", "content": SYSTEM_PROMPT}]
        for turn in prompt_turns:
            messages.append({"role": "user", "content": turn})
            messages.append({"role": "assistant", "content": self.reply(messages)})
        return [message["content"] for message in messages[2::2]]

    def reply(self, messages: list[dict[str, str]]) -> str:
        if self.is_chat:
            text = self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False
            )
        else:
            text = "\n\n".join(message["content"] for message in messages[1:])
        inputs = self.tokenizer(text, return_tensors="pt")
        [output] = self.network.generate(
            **inputs,
            max_new_tokens=MAX_NEW_TOKENS,
            do_sample=False,
            repetition_penalty=REPETITION_PENALTY,
        )
        start = inputs["input_ids"].shape[1] if self.is_chat else 0
        return str(self.tokenizer.decode(output[start:], skip_special_tokens=True))


def main() -> None:
    prompts = map(json.loads, (DEMO / "prompts.jsonl").read_text("utf-8").splitlines())
    turns_by_id = {row["prompt_id"]: row.get("prompt_turns", [row["prompt"]]) for row in prompts}
    with (DEMO / "answers.jsonl").open("w", encoding="utf-8", buffering=1) as answers:
        for repository in MODELS:
            model, name = Model(repository), repository.split("/")[1]
            for prompt_id, prompt_turns in turns_by_id.items():
                print(name, prompt_id, file=sys.stderr)
                turns = model.converse(prompt_turns)
                row = {"model": name, "prompt_id": prompt_id, "answer": turns[0]}
                more = {"answer_turns": turns} if len(turns) > 1 else {}
                answers.write(json.dumps(row | more, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
