"""Whether being told of a criterion helps a model to meet it."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.evals.asking import Model
from arena.evals.judges import Case, make_method
from arena.evals.judges.templates import fill
from arena.evals.rubrics.lists import StepFailed
from arena.evals.rubrics.prompts import REVISE
from arena.providers import Finish, Message, ProviderError


@dataclass
class Attempt:
    """Fills step by step, so that what was paid for is kept if a later step fails."""

    answer: str = ""
    was_met: bool | None = None
    revision: str = ""
    is_mended: bool | None = None


async def try_criterion(
    writer: Model, checker: Model, instruction: str, criterion: str, attempt: Attempt
) -> None:
    """Takes the steps that the attempt lacks. Raises StepFailed."""
    chat = [Message("user", instruction)]
    attempt.answer = attempt.answer or await _write("Answering", writer, chat)
    if attempt.was_met is None:
        attempt.was_met = await _meets(checker, instruction, attempt.answer, criterion)
    if attempt.was_met:
        return
    feedback = fill(REVISE, criterion=criterion)
    chat += [Message("assistant", attempt.answer), Message("user", feedback)]
    attempt.revision = attempt.revision or await _write("Revising", writer, chat)
    attempt.is_mended = await _meets(checker, instruction, attempt.revision, criterion)


async def _write(step: str, model: Model, chat: Sequence[Message]) -> str:
    """An answer that ran to the token limit is checked as it is, as it would be in a battle."""
    try:
        reply = await model.ask(chat)
    except ProviderError as error:
        raise StepFailed(f"{step}: {error}") from None
    if reply.finish == Finish.FILTERED or not reply.answer.strip():
        raise StepFailed(f"{step}: the model gave no answer.")
    return reply.answer


async def _meets(checker: Model, instruction: str, answer: str, criterion: str) -> bool:
    method = make_method("rubric", {})
    case = Case([instruction], [answer], criteria=[criterion])
    if (ruling := await method.rule(checker, case, method.template)).value is None:
        raise StepFailed(f"Checking: {ruling.error}")
    return ruling.value == 1
