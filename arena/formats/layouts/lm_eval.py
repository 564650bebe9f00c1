"""The samples that lm-evaluation-harness logs. Only the path names the task and the model."""

import re
from typing import Any

from arena.formats import plain
from arena.formats.chats.messages import read_if_chat
from arena.formats.json_cells import dig
from arena.formats.reading import FileReading
from arena.formats.records import MAX_NAME_LENGTH, PromptMatch, Record
from arena.formats.row import Row
from arena.util.names import quoted, tidy_name
from arena.util.numbers import parse_number

_FILE_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d.-]+")
_OWN_KEYS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}


def read_sample(row: Row) -> list[Record]:
    """A task with several filters has a row for each, with the same answer and its own scores."""
    arguments = row.nested("arguments")
    requests = [_listed(one) for one in _listed(arguments)]
    texts, reference = _outputs(row, requests)
    prompt = _prompt(row, dig(requests, 0, 0))
    named = row.filled(
        model=row.name("model") or row.reading.once(_model),
        prompt_set=_task(row.reading),
        prompt_id=row.raw("doc_id"),
        prompt=prompt,
        # A model behind an API is given its chat as JSON.
        prompt_messages=read_if_chat(row, prompt, "arguments") or None,
        reference=reference,
    )
    answers = [plain.read_answer(named.filled(answer=text), PromptMatch.ID)[0] for text in texts]
    chosen, extracted = row.name("filter"), dig(row.items("filtered_resps"), 0)
    is_extract = isinstance(extracted, str) and extracted not in texts
    scores = [
        plain.score_for(
            answers[0],
            plain.score_value(row, metric),
            tidy_name(metric if chosen in ("", "none") else f"{metric},{chosen}")[:100],
            extracted=row.as_text(extracted, "filtered_resps") if is_extract else "",
        )
        for metric in _metrics(row)
    ]
    return [*(answers if row.reading.count(row.name("doc_id")) == 1 else []), *scores]


def _listed(value: Any) -> list[Any]:
    """Newer versions write these lists as objects with numbered keys."""
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def _prompt(row: Row, asked: Any) -> str:
    return row.as_text(dig(asked, 0) if isinstance(asked, list) else asked, "arguments")


def _outputs(row: Row, requests: list[list[Any]]) -> tuple[list[str], str]:
    """What the model wrote; or, where options were only weighed, the likeliest. And the key."""
    responses, target = row.items("resps"), row.raw("target")
    reference = "\n".join(row.as_text(one, "target") for one in _listed(target) or [target])
    if not isinstance(dig(responses, 0, 0), list):
        return [row.as_text(one, "resps") for one in _listed(dig(responses, 0))] or [""], reference
    likelihoods = [parse_number(row.as_text(dig(one, 0, 0), "resps")) for one in responses]
    known = {place: value for place, value in enumerate(likelihoods) if value is not None}
    options = [row.as_text(dig(request, 1), "arguments") for request in requests]
    if not known or len(options) != len(responses):
        raise row.error("resps must hold a log-likelihood for each of the arguments.")
    row.note("The model wrote nothing, so its answer is the option that it found likeliest")
    keys = {str(place): option.strip() for place, option in enumerate(options)}
    is_place = len(options) > 1 and reference.strip() not in keys.values()
    reference = keys.get(reference, reference) if is_place else reference
    return [options[max(known, key=known.__getitem__)]], reference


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
        f"The file names no model, so it is called {quoted(name)}. --model gives another name."
    )
    return name[:MAX_NAME_LENGTH]
