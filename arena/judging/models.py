from django.db import models

from arena.formats.records import MAX_NAME_LENGTH

# How the keys of votes begin that stand for a verdict in each order.
BOTH_ORDERS = "both-orders-"
# The error of a verdict that is missing through no fault of the judge.
CORRECTED = "The answer or its prompt has been corrected since the judge saw it."


class JudgePrompt(models.Model):
    """One version of what an arena's judges are asked for one method. Never changed."""

    arena = models.ForeignKey("Arena", models.CASCADE, related_name="judge_prompts")
    method = models.CharField(max_length=20)
    version = models.PositiveIntegerField()
    text = models.TextField()
    is_built_in = models.BooleanField(default=False)
    created_by = models.ForeignKey("User", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["arena", "method", "version"], name="one_prompt_per_version"
            )
        ]


class Judge(models.Model):
    """How a source's verdicts are made here. Asking in any other way makes another judge."""

    source = models.OneToOneField("Source", models.CASCADE, related_name="judge")
    # A panel has members in place of a model, and no verdicts of its own.
    model = models.ForeignKey("Contestant", models.RESTRICT, null=True, related_name="judges")
    members = models.ManyToManyField("self", symmetrical=False, related_name="panels")
    method = models.CharField(max_length=20)
    options = models.JSONField(default=dict)
    shows_reference = models.BooleanField(default=False)  # where the method can do without
    prompt = models.ForeignKey(JudgePrompt, models.RESTRICT, related_name="judges")
    rubric = models.ForeignKey("Rubric", models.RESTRICT, null=True, related_name="judges")
    rubric_version = models.PositiveIntegerField(null=True)
    # Where a score is relative to them, the ids of the models that it is measured against.
    baselines = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.source.name

    @property
    def has_old_rubric(self) -> bool:
        return self.rubric is not None and self.rubric.version != self.rubric_version


class Verdict(models.Model):
    """What a judge said of one answer: alone, shown before a rival, or on one criterion.

    With no value it failed, and is asked again on the next run.
    """

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="verdicts", db_index=False)
    key = models.CharField(max_length=MAX_NAME_LENGTH)  # of the next three, which may be null
    answer = models.ForeignKey("Answer", models.CASCADE, related_name="verdicts")
    rival = models.ForeignKey("Answer", models.CASCADE, null=True, related_name="+")
    criterion = models.ForeignKey("Criterion", models.CASCADE, null=True, related_name="verdicts")
    prompt = models.ForeignKey(JudgePrompt, models.RESTRICT, related_name="+", db_index=False)
    # Against a rival, the answer's share of the win; on a criterion, 1 if it is met.
    value = models.FloatField(null=True)
    label = models.TextField(blank=True)  # as the judge put it
    reasoning = models.TextField(blank=True)  # its whole reply
    details = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    # The prompt's reference at the time, if the judge uses it. Null marks an older reading.
    reference = models.JSONField(null=True)
    calls = models.PositiveIntegerField(default=0)  # none, if a rule decided it
    made_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "key"], name="one_verdict_per_key")]
