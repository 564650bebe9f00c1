"""An arena's evals."""

from django.db.models import QuerySet

from arena.errors import NotFound
from arena.evals.games.base import Eval, Sample
from arena.evals.registry import make_eval
from arena.models import Arena
from arena.models.evals import Evaluation, Task


def evaluations_of(arena: Arena) -> QuerySet[Evaluation]:
    """Their material and examples, which may be large, are read on first use."""
    return arena.evaluations.defer("material", "examples").order_by("pk")


def has_evals(arena: Arena) -> bool:
    return arena.evaluations.exists()


def evaluation_in(arena: Arena, pk: int) -> Evaluation:
    if evaluation := evaluations_of(arena).filter(pk=pk).first():
        return evaluation
    raise NotFound("There is no such eval in this arena.")


def game_of(evaluation: Evaluation) -> Eval:
    return make_eval(evaluation.kind, evaluation.options)


def sample_of(task: Task) -> Sample:
    return Sample(**task.sample)
