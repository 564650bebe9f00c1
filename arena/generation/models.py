from django.db import models

from arena.arenas.models.fields import MessagesField


class PartialAnswer(models.Model):
    """An answer that `generate` has not finished: the turns paid for so far, and what failed."""

    prompt = models.ForeignKey("Prompt", models.CASCADE, related_name="+", db_index=False)
    contestant = models.ForeignKey("Contestant", models.CASCADE, related_name="drafts")
    messages = MessagesField(default=tuple)
    endings = models.JSONField(default=list)
    error = models.TextField(blank=True)

    class Meta:
        db_table = "arena_draft"
        constraints = [models.UniqueConstraint(fields=["prompt", "contestant"], name="one_draft")]
