"""The planner's advice in words."""

from scipy.special import expit

from ratings.outlook import Outlook
from ratings.planning import Noise, Plan
from ratings.scale import POINTS_PER_LOGIT

_CURES = {
    "prompts": "More prompts would help most.",
    "voters": "More voters would help most.",
    "votes": "More votes from each voter would help most.",
}
_ADVICE = {
    "": "That is enough. Further votes would narrow the intervals.",
    "votes": "More votes on the same prompts would help about as much as anything: raise the "
    "quota, or the overlap if the pairs run out.",
    "prompts": "More prompts would help most, as the models' lead varies from prompt to prompt.",
    "voters": "More voters would help most, as a few people's tastes now limit the result.",
}
# docs/planning.md says where these come from.
NOISES = {
    "usual": ("Colleagues, or a briefed crowd", Noise()),
    "crowd": ("A crowd whose tastes differ a lot", Noise(0.62, 0.84, 1.05)),
}
OPTION_LABELS = {
    "votes": "Twice the votes, on the same prompts",
    "prompts": "Twice the votes, on new prompts",
    "voters": "Twice the votes, from new voters",
}


def gap_in_words(gap: float) -> str:
    return f"{gap:.0f} points (a {expit(gap / POINTS_PER_LOGIT):.0%} win rate)"


def chance_in_words(power: float) -> str:
    return "over 99%" if power > 0.99 else "under 1%" if power < 0.01 else f"{power:.0%}"


def plan_in_words(plan: Plan, gap: float) -> list[str]:
    def counted(count: int, noun: str) -> str:
        return f"{count:,} {noun}{'s' * (count != 1)}"

    design = (
        f"{counted(plan.prompts, 'prompt')} and {counted(plan.voters, 'voter')} with a quota of "
        f"{plan.quota:,} and an overlap of {plan.overlap}: {counted(plan.votes, 'vote')}."
    )
    chance = (
        f"The chance of detecting a gap of {gap_in_words(gap)} is {chance_in_words(plan.power)}."
    )
    if plan.is_enough:
        return [f"You need {design}", chance]
    sentences = [f"These limits are too tight. The best within them is {design}", chance]
    if plan.smallest_gap:
        sentences.append(f"It is enough for a gap of {gap_in_words(plan.smallest_gap)}.")
    return sentences + ([_CURES[plan.limit]] if plan.limit else [])


def outlook_in_words(outlook: Outlook, gap: float) -> str:
    return (
        f"With the votes so far, the chance of detecting a gap of {gap_in_words(gap)} is "
        f"{chance_in_words(outlook.now.power)}. {_ADVICE[outlook.best]}"
    ) + "".join(
        f" How much {name}s differ cannot be measured yet, so a usual amount is assumed."
        for name in outlook.assumed
    )
