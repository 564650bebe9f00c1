"""What loads keep besides their rows: a judge's reasons, and what a correction displaced."""

from django.db import models

from arena.formats.records import MAX_NAME_LENGTH


class Explanation(models.Model):
    """What a file of verdicts holds besides votes: a judge's reasoning, or that it failed."""

    load = models.ForeignKey("Load", models.CASCADE, related_name="+")
    source = models.ForeignKey("Source", models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=MAX_NAME_LENGTH)  # its vote's key starts with this
    reasoning = models.TextField(blank=True)
    error = models.TextField(blank=True)  # if so, it has no vote

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source", "digest"], name="one_explanation_per_digest")
        ]


class Correction(models.Model):
    """An answer that a load withdraws, or else a prompt whose fields it changes.

    It is written while the load is hidden, and takes effect as the load becomes visible.
    """

    load = models.ForeignKey("Load", models.CASCADE, related_name="corrections")
    prompt = models.ForeignKey("Prompt", models.CASCADE, related_name="+")
    answer = models.ForeignKey("Answer", models.CASCADE, null=True, related_name="+")
    sample = models.PositiveIntegerField(null=True)  # the answer's, until it was withdrawn
    # It takes that sample number. There is none if the load has fewer answers than it withdraws.
    successor = models.ForeignKey("Answer", models.SET_NULL, null=True, related_name="+")
    # The prompt's earlier fields. For an answer, by side, the votes that did not yet name it.
    before = models.JSONField(default=dict)


class SetAside(models.Model):
    """A score, a verdict or a judge's vote that a correction outdated, kept for an undo."""

    load = models.ForeignKey("Load", models.CASCADE, related_name="+")
    table = models.CharField(max_length=20)
    cells = models.TextField()  # JSON, by column


class VoteCorrection(models.Model):
    """Some votes of earlier loads, which this load changes in the same way."""

    load = models.ForeignKey("Load", models.CASCADE, related_name="+")
    votes = models.JSONField()  # their ids
    # Each is a `VoteValues`, by field.
    before = models.JSONField()
    after = models.JSONField()
