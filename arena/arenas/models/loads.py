from typing import Self, TypeVar

from django.db import models

from arena.formats.records import FileKind


class Load(models.Model):
    """One file. Its rows are written in batches and stay hidden until `is_visible` flips."""

    arena = models.ForeignKey("Arena", models.CASCADE, related_name="loads")
    job = models.ForeignKey("Job", models.RESTRICT, related_name="loads")
    file_name = models.CharField(max_length=255)
    kind = models.CharField(max_length=20, choices=[(kind.value, kind.value) for kind in FileKind])
    rows = models.PositiveBigIntegerField()
    # Where its votes went, unless their own rows named a source.
    default_source = models.ForeignKey("Source", models.SET_NULL, null=True, related_name="+")
    # The loads whose rows it found already there, and which cannot be undone before it is.
    relies_on = models.ManyToManyField("self", symmetrical=False, related_name="relied_on_by")
    # It is from a version that stored only the questions and replies of each row, as texts.
    is_text_only = models.BooleanField(default=False, db_default=False)
    is_visible = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.file_name


_Row = TypeVar("_Row", bound=models.Model, covariant=True)


class LoadedQuerySet(models.QuerySet[_Row]):
    def visible(self) -> Self:
        return self.exclude(load__in=Load.objects.filter(is_visible=False))


class Loaded(models.Model):
    """A row that a load may have added. Anything that shows such rows asks for `visible()`."""

    load = models.ForeignKey(Load, models.RESTRICT, null=True, editable=False, related_name="+")

    objects = LoadedQuerySet.as_manager()

    class Meta:
        abstract = True


class PromptClaim(models.Model):
    """A load's interest in a prompt that an earlier one added, for when either is undone."""

    load = models.ForeignKey(Load, models.CASCADE, related_name="claims")
    prompt = models.ForeignKey("Prompt", models.CASCADE, related_name="claims")
    filled = models.JSONField(default=list)  # the fields that it found empty and filled in


class RefusedRow(models.Model):
    """A bad row as its file had it, kept so that it can be mended and loaded."""

    job = models.ForeignKey("Job", models.CASCADE, related_name="refused_rows")
    file_name = models.TextField()
    number = models.PositiveBigIntegerField()
    problem = models.TextField()
    cells = models.TextField()  # JSON, as text: jsonb would reorder its keys and refuse a NUL
