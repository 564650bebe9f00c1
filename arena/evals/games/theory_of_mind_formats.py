"""ToMi, Hi-ToM and SocialIQA as they are published."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from arena.evals.games.questions_file import turns_of
from arena.evals.games.reading import json_lines, opened
from arena.formats.json_cells import spelt_out
from arena.formats.row import BadRow
from arena.text.printable import storable
from arena.util.errors import BadFile, UserError
from arena.util.names import column_key, quoted

_NUMBERED = re.compile(r"(\d{1,6})\s+(.*)")
_IS_IN = re.compile(r"\bThe (\w+) is in the (\w+)")
_MOVED_TO = re.compile(r"\bmoved the \w+ to the (\w+)")
_CHOICE = re.compile(r"(?:^|[,\n])\s*([A-Z])\.\s+")
_THREE_OPTIONS = re.compile(r"(.*) A: (.*); B: (.*); C: (.*?)\.?", re.DOTALL)
_ORDERS = {"reality": 0, "memory": 0, "first": 1, "second": 2}
_ORDER_WORDS = {"think": 2, "look for": 1, "really": 0, "at the beginning": 0}


@dataclass(frozen=True)
class StoryQuestion:
    format: str
    story: str
    question: str
    options: Sequence[str]
    right: int  # a place in the options
    order: int | None = None  # of belief
    tags: Mapping[str, Any] = field(default_factory=dict)


def read_items(path: Path) -> list[StoryQuestion]:
    """The format is told from the file."""
    with opened(path) as file:
        is_tomi = file.read(4096).lstrip()[:1].isdigit()
    if is_tomi:
        return _tomi_text(path)
    items, rows = [], list(json_lines(path))
    labels = _beside(path, f"{path.stem}-labels.lst", len(rows))
    for place, (number, row) in enumerate(rows):
        try:
            items.append(item_of({"label": labels[place], **row} if labels else row))
        except UserError as error:
            raise BadFile(str(path), str(error), number) from None
    return items


def item_of(row: Mapping[str, Any]) -> StoryQuestion:
    cells = {column_key(key): value for key, value in row.items()}
    if "answera" in cells:
        return _socialiqa(cells)
    if "choices" in cells:
        return _hi_tom(cells)
    if "input" in cells:
        return _converted(cells)
    raise UserError(
        "this is not ToMi, Hi-ToM or SocialIQA, as it has no input, choices or answerA. "
        "For other questions, use the eval match."
    )


def tomi_item(story: str, question: str, answer: str, trace: str = "") -> StoryQuestion:
    """Its options are the story's containers. A room, which holds a container, is none."""
    holdings, moves = _IS_IN.findall(story), _MOVED_TO.findall(story)
    places = {*moves, *(place for _, place in holdings)}
    options = sorted({answer, *moves, *(place for thing, place in holdings if thing not in places)})
    order = next((order for words, order in _ORDER_WORDS.items() if words in question), None)
    tags = dict(zip(("story_type", "question_type"), trace.split(",")[::-1], strict=False))
    order = _ORDERS.get(tags.get("question_type", "").partition("_")[0], order)
    return StoryQuestion(
        "tomi", story, question, options, options.index(answer), order, tags if trace else {}
    )


def one_copy_each(
    items: Iterable[StoryQuestion], copy: str
) -> tuple[list[StoryQuestion], list[str]]:
    """Hi-ToM has each question twice, for two ways of prompting, and not always with one answer."""
    items, answers = list(items), defaultdict(set)
    kinds = {item.tags.get("prompting_type") for item in items}
    if not kinds >= {"CoTP", "VP"}:
        return items, []
    for item in items:
        answers[item.story, item.question].add(item.options[item.right])
    wanted = "CoTP" if copy == "agreeing" else copy
    chosen = [item for item in items if item.tags.get("prompting_type") == wanted]
    kept = [item for item in chosen if len(answers[item.story, item.question]) == 1]
    if copy != "agreeing" or len(kept) == len(chosen):
        return chosen, [f"Of each question's two copies, the {wanted} one is asked."]
    return kept, [
        f"Each question is asked once. Left out: {len(chosen) - len(kept):,} whose two copies "
        "disagree on the answer. The option copy=CoTP or copy=VP keeps them."
    ]


def _tomi_text(path: Path) -> list[StoryQuestion]:
    with opened(path) as file:
        found = list(_tomi_questions(file))
    traces = _beside(path, f"{path.stem}.trace", len(found)) or [""] * len(found)
    return [tomi_item(*one, trace) for one, trace in zip(found, traces, strict=True)]


def _tomi_questions(lines: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    story: list[str] = []
    unasked = 0  # the last row of a story that no question has followed yet
    cut_short = "this story ends with no question. Add its question, a tab and its answer."
    for row, line in enumerate(lines, start=1):
        if not (line := storable(line).replace("\xa0", " ").strip()):
            continue
        if not (numbered := _NUMBERED.fullmatch(line)):
            raise BadRow(row, "each line of ToMi starts with its number in the story. Add it.")
        if int(numbered[1]) == 1:
            if unasked:
                raise BadRow(unasked, cut_short)
            story = []
        text, *fields = map(str.strip, numbered[2].split("\t"))
        if fields and fields[0] and story:
            yield " ".join(story), text, fields[0]
            unasked = 0
        elif fields or "?" in text:
            raise BadRow(row, "a question needs a story before it, and a tab and its answer after.")
        else:
            story.append(text)
            unasked = row
    if unasked:
        raise BadRow(unasked, cut_short)


def _beside(path: Path, name: str, count: int) -> list[str]:
    """The lines of a file that goes with this one, if there is one."""
    if not (other := path.with_name(name)).exists():
        return []
    if other.resolve().parent != path.resolve().parent:
        raise BadFile(str(other), f"this links to another folder. Copy it beside {path.name}.")
    with opened(other) as file:
        lines = [storable(line.strip()) for line in file if line.strip()]
        if len(lines) != count:
            raise UserError(
                f"it has {len(lines):,} lines for {count:,} questions. "
                f"Use the one that came with {path.name}, or move it away."
            )
    return lines


def _hi_tom(cells: Mapping[str, Any]) -> StoryQuestion:
    lines = [line.strip() for line in _text(cells, "story").splitlines()]
    story = "\n".join([line for line in lines if _NUMBERED.fullmatch(line)] or lines)
    _, *parts = _CHOICE.split(_text(cells, "choices"))
    options = [option.strip() for option in parts[1::2]]
    if len(options) < 2 or "".join(parts[::2]) != ascii_uppercase[: len(options)]:
        raise UserError('choices must be one text, such as "A. red_box, B. blue_crate".')
    if (answer := _text(cells, "answer")) not in options:
        raise UserError(f"the answer {quoted(answer)} is not among the choices. Give its text.")
    if not re.fullmatch(r"\d(\.0)?", order := _text(cells, "question_order")):
        raise UserError(f"question_order must be from 0 to 9, but is {quoted(order)}.")
    names = ("deception", "story_length", "prompting_type", "sample_id")
    tags = {name: cells[column_key(name)] for name in names if column_key(name) in cells}
    question = _text(cells, "question")
    return StoryQuestion(
        "hi-tom", story, question, options, options.index(answer), int(order[0]), tags
    )


def _socialiqa(cells: Mapping[str, Any]) -> StoryQuestion:
    column = "label" if cells.get("correct") is None else "correct"
    key = spelt_out(cells.get(column)).strip().upper().removesuffix(".0")
    if key not in [*"ABC123"]:
        raise UserError(f"correct must be A, B or C, or label 1, 2 or 3. Here it is {quoted(key)}.")
    options = [_text(cells, f"answer{letter}") for letter in "ABC"]
    story, question = _text(cells, "context"), _text(cells, "question")
    return StoryQuestion("socialiqa", story, question, options, "ABC123".index(key) % 3)


def _converted(cells: Mapping[str, Any]) -> StoryQuestion:
    """openai/evals runs the story, the question and any options together."""
    (_, text), _ = turns_of(cells["input"], "input")[-1]
    ideal = cells.get("ideal")
    answer = _text({"ideal": ideal[0] if ideal and isinstance(ideal, list) else ideal}, "ideal")
    is_lettered = answer in [*"ABC"]
    listed = _THREE_OPTIONS.fullmatch(text.strip()) if is_lettered and len(text) < 2000 else None
    told = listed[1] if listed else text.strip()
    cut = max(told.rfind(end, 0, -1) for end in (". ", "! ", ".\n")) + 1
    story, question = told[:cut], told[cut:].strip()
    if listed:
        return StoryQuestion("socialiqa", story, question, listed.groups()[1:], "ABC".index(answer))
    if is_lettered or not _IS_IN.search(story):
        raise UserError("this is no ToMi story or SocialIQA question. Use the eval match for it.")
    return tomi_item(story, question, answer)


def _text(cells: Mapping[str, Any], column: str) -> str:
    if text := spelt_out(cells.get(column_key(column))).strip():
        return text
    raise UserError(f"{column} is missing or empty. Fill it in or remove the row.")
