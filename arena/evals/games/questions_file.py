"""A file of questions, with openai/evals' columns or Pairena's."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.evals.games.base import Sample
from arena.evals.games.reading import WrittenFloat, json_lines
from arena.formats.chats.messages import read_messages
from arena.formats.json_cells import spelt_out
from arena.formats.records import MAX_NAME_LENGTH
from arena.formats.row import Row
from arena.messages.parts import Message
from arena.util.digests import text_digest
from arena.util.errors import BadFile, UserError
from arena.util.names import column_key, quoted, tidy_name

Turn = list[str]  # role and text
_EXAMPLE_ROLES = {"example_user": "user", "example_assistant": "assistant"}
_COLUMNS = {"input", "prompt", "ideal", "reference", "promptid", "category", "cluster"}


def read_questions(path: Path, lists_are_values: bool = False) -> list[Sample]:
    samples, rows_by_id = [], dict[str, int]()
    for number, row in json_lines(path):
        try:
            samples.append(sample := _question(row, lists_are_values))
            if sample.id and (first := rows_by_id.setdefault(sample.id, number)) != number:
                raise UserError(f"row {first} has the prompt_id {sample.id!r} too. Change one.")
        except UserError as error:
            raise BadFile(str(path), str(error), number) from None
    if len({sample.data["briefing"] for sample in samples}) > 1:  # so it is part of the question
        for sample in samples:
            sample.data["example_question"] = sample.text  # type: ignore[index]
    return with_ids(samples)


def with_ids(samples: Iterable[Sample]) -> list[Sample]:
    """An id comes from the text, so adding or moving rows changes none. Repeats are numbered."""
    seen, named = Counter[str](), []
    for sample in samples:
        seen[digest := text_digest(sample.text)[:12]] += 1
        own = digest if seen[digest] == 1 else f"{digest}-{seen[digest]}"
        named.append(sample if sample.id else replace(sample, id=own))
    return named


def with_shots(samples: Sequence[Sample], path: Path, count: int) -> list[Sample]:
    """Match's fixed examples: the first rows of a file, before each question's last message."""
    shots, rows = [], list(json_lines(path))
    if len(rows) < count:
        raise BadFile(str(path), f"it has {len(rows)} examples. Lower num_few_shot from {count}.")
    for number, row in rows[:count]:
        try:
            shots += [turn for turn, _ in turns_of(row.get("sample"), "sample")]
        except UserError as error:
            raise BadFile(str(path), str(error), number) from None
    changed = []
    for sample in samples:
        *earlier, last = sample.data["messages"]
        changed.append(replace(sample, data={**sample.data, "messages": [*earlier, *shots, last]}))
    return changed


def turns_of(value: Any, column: str) -> list[tuple[Turn, bool]]:
    """Each turn, and whether it belongs to an example."""
    if isinstance(value, str | int | float):
        value = [{"role": "user", "content": spelt_out(value)}]
    if not (isinstance(value, list) and all(isinstance(one, dict) for one in value)):
        raise UserError(
            f'{column} must be text or a list such as [{{"role": "user", "content": "…"}}], '
            f"but is {quoted(value)}."
        )
    turns = []
    for message in value:
        example_role = _EXAMPLE_ROLES.get(str(message.get("name")).strip())
        read = _text_message({**message, "role": example_role} if example_role else message, column)
        turns.append(([read.role, read.text], bool(example_role)))
    if not any(text.strip() for (_, text), is_example in turns if not is_example):
        raise UserError(f"{column} is empty. Fill it in or remove the row.")
    return turns


def _text_message(message: dict[str, Any], column: str) -> Message:
    """Each is read alone, as a chat's reader would merge an example with the question after it."""
    read, *others = read_messages(Row(0, {}), [message], column)
    if read.role == "tool":
        raise UserError("a message has the role 'tool'. Use system, user or assistant.")
    if others or not read.is_plain:
        raise UserError("a message holds something other than text. Remove that part.")
    if not read.text and "content" not in message:
        raise UserError("a message has no content. Add it, or remove the message.")
    return read


def _question(row: Mapping[str, Any], lists_are_values: bool) -> Sample:
    cells = {column_key(key): value for key, value in row.items()}
    asked, wanted = _column(cells, "input", "prompt"), _column(cells, "ideal", "reference")
    turns = turns_of(cells[asked], asked)
    own = [turn for turn, is_example in turns if not is_example and turn[1].strip()]
    if all(role != "user" for role, _ in own) and own[-1][0] == "system":
        own[-1][0] = "user"  # many sets put the question itself in a system message
    messages = [turn for turn, _ in turns]
    opening = next((at for at, (role, _) in enumerate(messages) if role != "system"), 0)
    briefing = "\n\n".join(text for _, text in messages[:opening] if text.strip())
    is_dialogue = any(role == "assistant" for role, _ in own)
    spoken = [f"{role.capitalize()}: {text}" if is_dialogue else text for role, text in own]
    instructions = sum(bool(text.strip()) for _, text in messages[:opening])
    used = _COLUMNS - {"input", "prompt", "ideal", "reference"} | {asked, wanted}
    data = {
        "briefing": briefing,
        "messages": messages[opening:],
        "example_question": "\n\n".join(spoken[instructions:]),
        "tags": {key: value for key, value in row.items() if column_key(key) not in used},
    }
    prompt_id, category, cluster = (
        _name(cells, column) for column in ("prompt_id", "category", "cluster")
    )
    references = _references(cells[wanted], lists_are_values)
    return Sample(prompt_id, "\n\n".join(spoken), data, references, category, cluster)


def _column(cells: Mapping[str, Any], theirs: str, ours: str) -> str:
    if not (present := [name for name in (theirs, ours) if name in cells]):
        raise UserError(
            f"there is no {theirs} or {ours}. "
            'Write each row like {"input": "2 + 2?", "ideal": "4"}.'
        )
    return next((name for name in present if cells[name] is not None), present[0])


def _references(value: Any, lists_are_values: bool) -> tuple[str, ...]:
    if not isinstance(value, list):
        value, lists_are_values = [value], False
    if lists_are_values and not (value and all(isinstance(one, str) for one in value)):
        return (json.dumps(value, ensure_ascii=False),)
    return tuple(one.written if isinstance(one, WrittenFloat) else spelt_out(one) for one in value)


def _name(cells: Mapping[str, Any], column: str) -> str:
    value = cells.get(column_key(column))
    is_whole = isinstance(value, float) and value.is_integer()  # as pandas writes 7 beside a gap
    name = tidy_name(spelt_out(int(value or 0) if is_whole else value))
    if len(name) > MAX_NAME_LENGTH:
        raise UserError(f"{column} is longer than the limit of {MAX_NAME_LENGTH} characters.")
    return name
