from django.db import models

from arena.models.loads import Loaded


class Score(Loaded):
    """One number for one answer from one source. With no value it is unscored, for a reason."""

    source = models.ForeignKey("Source", models.RESTRICT, related_name="scores", db_index=False)
    prompt = models.ForeignKey("Prompt", models.CASCADE, related_name="scores")
    contestant = models.ForeignKey("Contestant", models.CASCADE, related_name="scores")
    # With the prompt and contestant this names the answer, whose text the arena may not have.
    sample = models.PositiveIntegerField(default=0)
    value = models.FloatField(null=True)
    extracted = models.TextField(blank=True)  # what the grader took the answer to be
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source", "prompt", "contestant", "sample"], name="one_score_per_sample"
            )
        ]
