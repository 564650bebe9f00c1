"""Telling a model's name from a file's, and spotting two spellings of one name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher

from arena.formats.questions import Choice, FileQuestion
from arena.formats.reading import FileReading
from arena.formats.records import MAX_NAME_LENGTH
from arena.formats.row import Row
from arena.formats.system_column import check_system_column
from arena.text.identity import looks_like_model
from arena.util.names import column_key, quoted, tidy_name

# Words that say what a file or column holds, not whose it is.
_CONTENTS = (
    r"(?:model[_ -])?(?:answer|output|response|completion|generation|result|prediction|pred)s?"
)
_LABELLED = re.compile(rf"^{_CONTENTS}(?:[_ :.-]+|$)|[_ :.-]+{_CONTENTS}$", re.IGNORECASE)
_NAMELESS = re.compile(
    r"(?:file|data|test|train|export|upload|stdin|samples|(?:sheet|book)\s?\d*)?", re.I
)
MODEL_COLUMNS = ("model", "model_name", "model_id", "generator")
_MOST_COMPARED = 300


def without_label(name: str) -> str:
    return tidy_name(_LABELLED.sub("", name.strip()))


def is_labelled(name: str) -> bool:
    return bool(_LABELLED.search(name.strip()))


def model_of(row: Row) -> str:
    """The row's model, else the one asked for, else the one that its file is named after."""
    if _ignores_stated_model(row.reading):
        return row.reading.once(_assumed_model)
    others = () if row.reading.options.model else MODEL_COLUMNS
    column = row.first_of("model", *others) or "model"
    if row.has(column) and not row.reading.options.model:
        return row.required_name(column)
    return row.name(column) or row.reading.once(_assumed_model)


def _ignores_stated_model(reading: FileReading) -> bool:
    """`--map model=` is for logs of two versions that both name the model beneath them."""
    options = reading.options
    return options.columns.get("model") == "" or "model" in map(column_key, options.leave_out)


def _assumed_model(reading: FileReading) -> str:
    check_system_column(reading)
    reading.listener.assume("model", name := _model_of_file(reading))
    return name


def _model_of_file(reading: FileReading) -> str:
    stated = None if _ignores_stated_model(reading) else reading.document.get("model")
    if name := tidy_name(reading.options.model or (stated if isinstance(stated, str) else "")):
        return name[:MAX_NAME_LENGTH]
    name = re.sub(r"_\d+shots?$", "", without_label(reading.stem))
    in_own_folder = reading.has_namesake and not looks_like_model(name)
    if in_own_folder or (_NAMELESS.fullmatch(name) and "/" in reading.name):
        name = without_label(reading.folder)
    if _NAMELESS.fullmatch(name) and reading.options.bare_answers:
        name = reading.stem or "model"
    elif _NAMELESS.fullmatch(name):
        name = reading.stem or "model"
        sentence = "The answers name no model. Add a model column, or name it (--model NAME)."
        reading.listener.ask(
            FileQuestion(sentence, Choice(f"Call it {quoted(name)}", {"model": name}))
        )
    reading.listener.advise(
        f"The model is taken to be {quoted(name)}, after the file. You can give it another name "
        "(--model NAME)."
    )
    return name[:MAX_NAME_LENGTH]


def near_duplicates(new: Iterable[str], known: Collection[str]) -> list[tuple[str, str]]:
    """Each new name with another that differs only in case, marks, publisher or a typing slip."""
    by_digits = defaultdict(list)  # a different version or size is a different model
    for name in known:
        by_digits[re.sub(r"\D", "", _bare(name))].append(name)
    pairs: dict[tuple[str, str], None] = {}
    for name in new:
        for other in by_digits[re.sub(r"\D", "", _bare(name))][:_MOST_COMPARED]:
            if other != name and (other, name) not in pairs and _alike(_bare(name), _bare(other)):
                pairs[name, other] = None
    return list(pairs)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.rpartition("/")[2].casefold())


def _alike(one: str, other: str) -> bool:
    if min(len(one), len(other)) < 7 or abs(len(one) - len(other)) > 1:
        return one == other
    edits = SequenceMatcher(None, one, other).get_matching_blocks()
    return sum(block.size for block in edits) >= max(len(one), len(other)) - 1 and (
        one[-1] == other[-1]  # a last letter often marks a variant
    )
