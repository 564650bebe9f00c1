"""A translation's quality from 0 to 100. After GEMBA-DA (Kocmi and Federmann, 2023)."""

import re
from dataclasses import dataclass
from typing import Annotated

from arena.evals.graders.base import UnreadableAnswer
from arena.evals.judges import material
from arena.evals.judges.base import Method, Ruling
from arena.evals.judges.cases import Case
from arena.evals.judges.replies import json_reminder
from arena.evals.judges.scales import NUMBER, on_scale
from arena.evals.judges.verdicts import Mention, verdict_among

_SCALE = re.compile(r"(?<![\w.])0 ?(?:-|–|to) ?100\b|(?:/ ?|out of )100\b", re.IGNORECASE)
_NUMBER = re.compile(f"({NUMBER})")
_COUNTS_SOMETHING = re.compile(r" (?!(?:points?|percent|because|since|as|for|on|is)\b)[a-z]")
# With whatever makes it a range or a fraction, so that it is refused and not read in part.
_ANNOUNCED = re.compile(
    rf"\bscore[ *()\"]*+:[\s*\[\"]*+({NUMBER}(?: ?(?:or|to|out of|[-–/]) ?[0-9]++|,[0-9]++)?)", re.I
)


@dataclass(frozen=True)
class Gemba(Method):
    name = "gemba"
    summary = "Scores each translation from 0 to 100 (GEMBA-DA); the prompt is the source text."
    rubric = "never"
    usual_tokens = 5
    best = 100.0
    needs = {"prompt": "The source text.", "answer": "The translation."}
    offers = {"languages": "Such as 'from English into German', from the options."}
    template = """\
Rate a translation {languages}.

{prompt}

{reference}

{answer}

Use a continuous scale on which 0 means that the meaning is wholly lost, and 100 that meaning and \
grammar are flawless. Reply with one number and nothing else.

Score:"""
    reminder = json_reminder("score", "your score from 0 to 100")

    source: Annotated[str, "The language of the source text, such as English."] = ""
    target: Annotated[str, "The language of the translation, such as German."] = ""

    def read(self, text: str) -> Ruling:
        text = _SCALE.sub("", text)
        numbers = list(_ANNOUNCED.finditer(text))
        if not numbers:
            numbers = list(_NUMBER.finditer(text))
            if len(numbers) != 1:
                raise UnreadableAnswer(
                    f"The reply has {'several numbers' if numbers else 'no number'}."
                )
            if _COUNTS_SOMETHING.match(text, numbers[0].end()):
                raise UnreadableAnswer("The reply's only number counts something, and is no score.")
        mentions = [Mention(number[1], *number.span(1)) for number in numbers]
        score = on_scale(verdict_among(mentions, text), 0, 100)
        return Ruling(score, f"{score:g}")

    def _values(self, case: Case) -> dict[str, str]:
        source, target = self.source or "one language", self.target or "another language"
        return super()._values(case) | {
            "prompt": material.shown_prompt(case, "source"),
            "answer": material.shown_answer(case, "translation"),
            "languages": f"from {source} into {target}",
        }
