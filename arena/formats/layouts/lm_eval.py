"""The samples that lm-evaluation-harness logs. Only the path names the task and the model."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from arena.formats import plain
from arena.formats.chats.messages import read_if_chat
from arena.formats.json_cells import dig
from arena.formats.reading import FileReading
from arena.formats.records import MAX_NAME_LENGTH, AnswerRecord, PromptMatch, Record
from arena.formats.row import BadRow, Row
from arena.util.names import quoted, tidy_name
from arena.util.numbers import parse_number

_FILE_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d.-]+")
_OWN_KEYS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}

KeyReader = Callable[[Row, list[str]], list[int]]  # gives the places of the right options


def read_sample(row: Row) -> list[Record]:
    """A task with several filters has a row for each, with the same answer and its own scores."""
    texts, reference = _outputs(row)
    metrics = _metrics(row)
    if not texts and not metrics:
        return row.skip("A text that was only weighed, and has no score of its own")
    prompt = _prompt(row, dig(_requests(row), 0, 0))
    named = row.filled(
        model=row.name("model") or row.reading.once(_model),
        prompt_set=_task(row.reading),
        prompt_id=row.raw("doc_id"),
        prompt=prompt,
        # A model behind an API is given its chat as JSON.
        prompt_messages=read_if_chat(row, prompt, "arguments") or None,
        reference=reference or None,
    )
    answers = [_answer(named, text) for text in texts]
    scored = answers[0] if answers else replace(_answer(named, ""), messages=())
    chosen, extracted = row.name("filter"), dig(row.items("filtered_resps"), 0)
    is_extract = isinstance(extracted, str) and texts and extracted not in texts
    scores = [
        plain.score_for(
            scored,
            plain.score_value(row, metric),
            tidy_name(metric if chosen in ("", "none") else f"{metric},{chosen}")[:100],
            extracted=row.as_text(extracted, "filtered_resps") if is_extract else "",
        )
        for metric in metrics
    ]
    return [*(answers if row.reading.count(row.name("doc_id")) == 1 else []), *scores]


def _answer(row: Row, text: str) -> AnswerRecord:
    return plain.read_answer(row.filled(answer=text), PromptMatch.ID)[0]


def _requests(row: Row) -> list[list[Any]]:
    """Each has a context, then the text to weigh or the settings to write with."""
    return [_listed(one) for one in _listed(row.nested("arguments"))]


def _listed(value: Any) -> list[Any]:
    """Newer versions write these lists as objects with numbered keys."""
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def _prompt(row: Row, asked: Any) -> str:
    return row.as_text(dig(asked, 0) if isinstance(asked, list) else asked, "arguments")


def _outputs(row: Row) -> tuple[list[str], list[str]]:
    """Return what the model wrote, or the option that it found likeliest, and the right answers."""
    responses, requests = row.items("resps"), _requests(row)
    if [len(one) for one in requests] == [1] and parse_number(_first_response(row)) is not None:
        return [], []  # a whole text was weighed, for its perplexity
    if not isinstance(dig(responses, 0, 0), list):
        texts = [row.as_text(one, "resps") for one in _listed(dig(responses, 0))]
        return texts or [""], _targets(row)
    options, likeliest = _options(row)
    if len(set(options)) == 1:
        # LAMBADA weighs only the right text, and Winogrande weighs it after several contexts.
        row.note("The model neither wrote nor chose a text, so only its scores are read")
        return [], []
    row.note("The model wrote nothing, so its answer is the option that it found likeliest")
    read_key = row.reading.once(_key_reader)
    keys = read_key(row, options) if read_key else []
    return [options[likeliest]], [options[place].strip() for place in keys]


def _first_response(row: Row) -> str:
    response = dig(row.items("resps"), 0, 0)
    return response if isinstance(response, str) else ""


def _targets(row: Row) -> list[str]:
    """A list holds alternatives. Newer versions write it as Python prints it."""
    given = row.nested("target")
    is_list = isinstance(given, list) and not any(isinstance(one, list | dict) for one in given)
    targets = given if is_list else [row.raw("target")]
    return list(filter(None, (row.as_content(one, "target") for one in targets)))


def _options(row: Row) -> tuple[list[str], int]:
    """Return the texts that were weighed, and the place of the likeliest."""
    requests, responses = _requests(row), row.items("resps")
    likelihoods = [parse_number(row.as_text(dig(one, 0, 0), "resps")) for one in responses]
    # For acc_mutual_info, each option is weighed once more with no context.
    count = sum(bool(dig(one, 0)) for one in requests) or len(requests)
    known = {place: value for place, value in enumerate(likelihoods[:count]) if value is not None}
    if not known or len(requests) != len(responses):
        raise row.error("resps must hold a log-likelihood for each of the arguments.")
    options = [row.as_text(dig(request, 1), "arguments") for request in requests[:count]]
    return options, max(known, key=known.__getitem__)


def _by_index(row: Row, options: list[str]) -> list[int]:
    targets = _targets(row)
    return [place for place in range(len(options)) if str(place) in targets]


def _by_text(row: Row, options: list[str]) -> list[int]:
    targets = [one.strip() for one in _targets(row)]
    return [place for place, option in enumerate(options) if option.strip() in targets]


def _key_reader(reading: FileReading) -> KeyReader | None:
    """A task's targets are indexes or options' texts, and the log spells 1 and "1" alike.

    Return the reading that gives the harness's own `acc`. A task with its own scoring has none.
    """
    agreeing: list[KeyReader] = [_by_index, _by_text]
    keys_found = Counter[KeyReader]()
    for row in reading.rows_again():
        with suppress(BadRow):  # the pass that counts reports it
            options, likeliest = _options(row)
            accuracy = plain.score_value(row, "acc")
            keys = {read: read(row, options) for read in agreeing}
            agreeing = [one for one in agreeing if accuracy in (None, likeliest in keys[one])]
            keys_found.update(one for one in agreeing if keys[one])
    if not agreeing:
        reading.listener.advise(
            "The task's acc does not follow from its targets, so the answers get no reference."
        )
    return max(agreeing, key=keys_found.__getitem__, default=None)


def _metrics(row: Row) -> list[str]:
    """Those with a number per sample. One such as BLEU logs its inputs instead."""
    listed = [row.as_text(name, "metrics") for name in row.items("metrics")]
    others = (name for name in row.header if name not in _OWN_KEYS and not name.endswith("_hash"))
    names = listed or [name for name in others if name not in ("metrics", "model")]
    if any(isinstance(row.nested(name), list | dict) for name in names):
        row.note("A metric with no number per sample is left out")
    return [name for name in names if not isinstance(row.nested(name), list | dict)]


def _task(reading: FileReading) -> str:
    found = _FILE_NAME.fullmatch(reading.stem)
    return found[1] if found else "lm-eval"


def _model(reading: FileReading) -> str:
    if reading.options.model:
        return reading.options.model
    # The harness writes a folder per model, with __ for the slash in its name.
    in_own_folder = "__" in reading.folder or reading.name.count("/") > 1
    name = reading.folder.replace("__", "/") if in_own_folder else reading.stem
    reading.listener.advise(
        f"The file names no model, so it is called {quoted(name)} unless you name it "
        "(--model NAME)."
    )
    return name[:MAX_NAME_LENGTH]
