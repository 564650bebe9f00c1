"""A case's texts as a judge is shown them."""

from collections.abc import Sequence

from arena.evals.judges.templates import enclosed


def shown_prompt(turns: Sequence[str], tag: str = "prompt") -> str:
    if len(turns) == 1:
        return enclosed(tag, turns[0])
    return (
        f"The conversation has {len(turns)} turns, so an answer is shown as a whole conversation. "
        "Judge all that the assistant says in it."
    )


def shown_answer(tag: str, prompts: Sequence[str], answers: Sequence[str]) -> str:
    if len(prompts) == 1:
        return enclosed(tag, "".join(answers))
    turns = (
        f"{enclosed('user', prompt)}\n{enclosed('assistant', answer)}"
        for prompt, answer in zip(prompts, answers, strict=True)
    )
    return enclosed(tag, "\n".join(turns))


def shown_reference(references: Sequence[str], turns: int) -> str:
    if turns > 1:
        heading = "Reference answers, known to be good:"
        tagged = [(f"reference_for_turn_{n}", one) for n, one in enumerate(references[:turns], 1)]
    else:
        tagged = [("reference", one) for one in references if one.strip()]
        heading = "A reference answer, known to be good:"
        if len(tagged) > 1:
            heading = "Reference answers, any one of which is good:"
    blocks = [enclosed(tag, text) for tag, text in tagged if text.strip()]
    return "\n".join([heading, *blocks]) if blocks else ""


def shown_rubric(criteria: Sequence[str]) -> str:
    if not criteria:
        return ""
    checklist = enclosed("checklist", "\n".join(f"- {criterion}" for criterion in criteria))
    return f"Let this checklist guide your judgement, but not limit it:\n{checklist}"


def is_blank(turns: Sequence[str]) -> bool:
    return not any(turn.strip() for turn in turns)
