from django.db import models

from arena.formats.records import MAX_NAME_LENGTH


class Rubric(models.Model):
    """Criteria for good answers, to show to voters and give to judges."""

    arena = models.ForeignKey("Arena", models.CASCADE, related_name="rubrics")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    # Rises when a prompt that had criteria gets others, as verdicts under the two must not mix.
    version = models.PositiveIntegerField(default=1)
    is_shown = models.BooleanField(default=False)  # to voters
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["arena", "name"], name="one_rubric_per_name"),
            models.UniqueConstraint(
                fields=["arena"], condition=models.Q(is_shown=True), name="one_rubric_shown"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Criterion(models.Model):
    """A statement about an answer, where yes is good. Its text is replaced, never changed."""

    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="criteria")
    prompt = models.ForeignKey("Prompt", models.CASCADE, null=True, related_name="+")  # or all
    text = models.TextField()
    origin = models.CharField(max_length=20)
    sources = models.JSONField(default=list)  # the documents that it was drawn from
    relevance = models.FloatField(null=True)
    position = models.PositiveIntegerField(default=0)
    is_removed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.text
