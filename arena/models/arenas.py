import uuid

from django.db import models

MAX_SLUG_LENGTH = 60


class Arena(models.Model):
    """One comparison project."""

    slug = models.SlugField(max_length=MAX_SLUG_LENGTH, unique=True)
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=2000)
    is_public = models.BooleanField(default=False)
    reveal_names = models.BooleanField(default=True)
    # Whether readers other than owners can see answers with their authors, on a model's page.
    show_answers = models.BooleanField(default=False)
    anchor = models.ForeignKey(
        "Contestant", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    is_simulated = models.BooleanField(default=False, editable=False)
    # Replaced whenever the answers that can be shown change, so each process can cache them.
    revision = models.UUIDField(default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name
