"""Whoever votes: a browser, an account, or a name in a file."""

from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone

from arena.arenas.models.loads import Loaded
from arena.formats.records import MAX_NAME_LENGTH


class Voter(Loaded):
    """Known by an account, a cookie, or the name in an imported file."""

    arena = models.ForeignKey("Arena", models.CASCADE, related_name="voters")
    user = models.ForeignKey("User", models.SET_NULL, null=True, related_name="+")
    cookie_digest = models.CharField(max_length=64, blank=True)
    imported_name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    # Where an imported name such as 7 or P4 holds. In another source it is another voter.
    source = models.ForeignKey("Source", models.RESTRICT, null=True, related_name="+")
    # Of the network address they first came from, keyed, and different in each arena.
    address_digest = models.CharField(max_length=40, blank=True, db_default="", default="")
    # [prompt, wording] of the answers they have read on a model's page.
    disclosed = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["cookie_digest", "arena"], name="voter_by_cookie")]
        constraints = [
            models.UniqueConstraint(fields=["arena", "user"], name="one_voter_per_user"),
            models.UniqueConstraint(
                fields=["arena", "cookie_digest"],
                condition=~models.Q(cookie_digest=""),
                name="one_voter_per_cookie",
            ),
            models.UniqueConstraint(
                "arena",
                "imported_name",
                Coalesce("source", 0),
                condition=~models.Q(imported_name=""),
                name="one_voter_per_imported_name",
            ),
        ]
