"""What a load tells its owner about the things that it replaces."""

from typing import Any

from django.db.models import Q

from arena.arenas.models.arenas import Arena
from arena.arenas.models.scores import Score
from arena.imports.corrections import (
    corrections_of,
    count_votes,
    left_out_answers,
    replaced_answers,
)
from arena.imports.models import SetAside
from arena.imports.outdated_results import (
    changed_in,
    gradings_to_renew,
    results_on_answers,
    results_on_prompts,
    scores_of,
)
from arena.imports.writers.differences import CATEGORY, LoadDifferences
from arena.jobs.models import Job
from arena.judging.models import CORRECTED, Verdict
from arena.util.numbers import count_of


def correction_report(
    arena: Arena, differences: LoadDifferences, without_votes: bool
) -> dict[str, Any]:
    """Count what the hidden load will change. The sentences suit a dry run and a load alike."""
    corrections = corrections_of(differences.loads)
    answers = replaced_answers(corrections)
    verdicts = results_on_answers(arena, answers).verdicts
    verdicts |= results_on_prompts(arena, corrections).verdicts
    counts = {
        "blanks_filled": differences.blanks_filled,
        "votes": count_votes(corrections),
        "graders": len(gradings_to_renew(arena, corrections)),
        "verdicts": verdicts.exclude(value=None).count(),
        "scores": scores_of(answers).exclude(load=None).exclude(load__in=differences.loads).count(),
    }
    sentences = _sentences(differences, counts)
    staying = Score.objects.visible().exclude(load=None).exclude(pk__in=scores_of(answers))
    if staying.filter(prompt__in=changed_in(corrections, "reference")).exists():
        sentences.append(
            "Scores that were loaded from files stay as they are when a reference changes. "
            "If they rest on the old one, load corrected scores."
        )
    about_votes = _about_votes(counts["votes"], without_votes)
    return counts | {
        "replaced": dict(differences.counts),
        "sentences": sentences,
        "about_votes": about_votes,  # apart, since the owner can change this later
    }


def _about_votes(votes: int, are_left_out: bool) -> str:
    if not votes:
        return ""
    subject = count_of(votes, "vote on an old answer is", "votes on the old answers are")
    return f"{subject} kept on record, and {'left out' if are_left_out else 'still counted'}."


def _sentences(differences: LoadDifferences, counts: dict[str, int]) -> list[str]:
    replaced = " and ".join(
        count_of(found, kind, "categories" if kind == CATEGORY else f"{kind}s")
        for kind, found in differences.counts.items()
    )
    sentences = [f"This load replaces {replaced}."] if replaced else []
    phrases = {
        "blanks_filled": ("blank answer is", "blank answers are", "filled in"),
        "scores": ("score of an old answer is", "scores of the old answers are", "set aside"),
        "graders": ("grader runs", "graders run", "again"),
        "verdicts": (
            *("verdict is", "verdicts are"),
            "set aside. Judges cost money, so they are asked again only when you run them",
        ),
    }
    for name, (one, many, rest) in phrases.items():
        if counts[name]:
            sentences.append(f"{count_of(counts[name], one, many)} {rest}.")
    return sentences


def standing_of_corrections(load_job: Job) -> dict[str, Any]:
    """Return what an owner may still want to do about a load's corrections."""
    loads = list(load_job.loads.filter(is_visible=True).values_list("pk", flat=True))
    corrections = corrections_of(loads)
    on_its_prompts = Q(answer__prompt__in=corrections.values("prompt"))
    are_left_out = bool(left_out_answers(load_job.arena, loads))
    return {
        "about_votes": _about_votes(count_votes(corrections), are_left_out),
        "are_left_out": are_left_out,
        "missing_verdicts": Verdict.objects.filter(on_its_prompts, error=CORRECTED).count(),
    }


def restored_counts(loads: list[int]) -> dict[str, int]:
    """Count what undoing these loads brings back."""
    corrections = corrections_of(loads)
    return {
        "answers": corrections.exclude(answer=None).count(),
        "prompts": corrections.filter(answer=None).values("prompt").distinct().count(),
        "scores": SetAside.objects.filter(load__in=loads, table="score").count(),
    }
