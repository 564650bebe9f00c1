from typing import Self, TypeVar

from django.db import models

from arena.formats.records import FileKind


class Load(models.Model):
    """One file. Its rows are written in batches and stay hidden until `is_visible` flips."""

    arena = models.ForeignKey("Arena", models.CASCADE, related_name="loads")
    job = models.ForeignKey("Job", models.RESTRICT, related_name="loads")
    file_name = models.CharField(max_length=255)
    kind = models.CharField(max_length=20, choices=[(kind.value, kind.value) for kind in FileKind])
    # With the digest of all its rows, this tells when a later file is the same one, or it grown.
    rows = models.PositiveBigIntegerField()
    digest = models.CharField(max_length=64)
    # Where its votes went, unless their own rows named a source.
    default_source = models.ForeignKey("Source", models.SET_NULL, null=True, related_name="+")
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
