"""Checking a file that numbers its items against what earlier files gave those numbers."""

from collections import defaultdict

from django.db.models import QuerySet

from arena.arenas.models.loads import Load
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.scores import Score
from arena.formats.numbered_items import (
    Numbered,
    check_related,
    first_numbered,
    first_records,
    numbers_in,
    shared_numbers_note,
)
from arena.formats.questions import Choice
from arena.formats.reader import DataFile
from arena.formats.records import FileKind
from arena.formats.same_item import openings_in

_AS_SAMPLES = Choice("Further samples of the same items", {"samples": True})
_AS_CORRECTION = Choice("A correction, which replaces those scores", {"replace": True})


def check_numbered_scores(file: DataFile, load: Load) -> None:
    """Raise the question about a file of scores, if there is one. Call it before writing."""
    own = first_numbered(file)
    prompts = _with_ids(load).filter(external_id__in={one.prompt_id for one in own})
    scores = Score.objects.filter(
        prompt__in=prompts, source__name__in={one.source for one in own}
    ).exclude(load=None)
    columns = "prompt__external_id", "source__name", "contestant__loaded_name", "sample", "value"
    earlier = defaultdict(list)
    for name, reference, *said in scores.values_list(
        "load__file_name", "prompt__reference", *columns
    ):
        earlier[name].append(Numbered._make([*said, tuple(reference)]))
    can_replace = scores.exclude(load__job=load.job_id).exists()
    repeats = [_AS_SAMPLES, _AS_CORRECTION] if can_replace else [_AS_SAMPLES]
    check_related(file.name, own, earlier, repeats)


def notes_on_numbers(file: DataFile, load: Load) -> list[str]:
    """Say so if only their numbers join a file's prompts to another's. Call it before writing."""
    stored = _with_ids(load).exclude(load=None)
    textless = stored.filter(digest="")
    if file.kind == FileKind.ANSWERS and file.needs_prompts:
        return []  # such answers cannot be loaded in any other way
    if not (stored if file.needs_prompts else textless).exists():
        return []
    records = first_records(file)
    own = numbers_in(records)
    met = stored.filter(external_id__in=own)
    # What was loaded together belongs together, but votes often come a file for each study.
    if any(prompt.messages for prompt in own.values()):
        met = met.filter(digest="").exclude(load__job=load.job_id)
    else:
        models = {model for record in records for model, _ in openings_in(record)}
        if Answer.objects.filter(prompt__in=met, contestant__loaded_name__in=models).exists():
            return []
        with_text = met.exclude(digest="").exclude(load__job=load.job_id)
        met = with_text | met.filter(digest="") if file.kind == FileKind.VOTES else with_text
    other = met.values_list("load__file_name", flat=True).first()
    return [shared_numbers_note(file, other)] if other else []


def _with_ids(load: Load) -> QuerySet[Prompt]:
    """The last condition lets the database use the index, which is partial."""
    return load.arena.prompts.filter(prompt_set="").exclude(external_id="")
