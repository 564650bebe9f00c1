from django.db import models
from django.utils import timezone


class ReportCard(models.Model):
    """How a source's judgements compare with people's. All of it can be worked out again."""

    source = models.OneToOneField("Source", models.CASCADE, related_name="report_card")
    facts = models.JSONField(default=dict)
    fitted = models.PositiveBigIntegerField(null=True)  # the main board's version
    due_at = models.DateTimeField(default=timezone.now)  # the next starts no sooner
