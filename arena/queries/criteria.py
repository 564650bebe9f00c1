"""The criteria that hold for a prompt."""

from collections import defaultdict
from collections.abc import Callable

from arena.errors import NotFound
from arena.formats.row import quoted, tidy_name
from arena.models import Arena, Criterion, Rubric


def rubric_named(arena: Arena, name: str) -> Rubric:
    if rubric := arena.rubrics.filter(name=tidy_name(name)).first():
        return rubric
    known = ", ".join(arena.rubrics.order_by("name").values_list("name", flat=True)[:20])
    raise NotFound(f"This arena has no rubric {quoted(name)}. Its rubrics are: {known or 'none'}.")


def criteria_by_prompt(rubric: Rubric | None) -> Callable[[int], list[Criterion]]:
    """Those for every prompt, and then the prompt's own."""
    found = defaultdict[int | None, list[Criterion]](list)
    for one in Criterion.objects.filter(rubric=rubric, is_removed=False).order_by("position", "pk"):
        found[one.prompt_id].append(one)
    return lambda prompt: [*found.get(None, ()), *found.get(prompt, ())]
