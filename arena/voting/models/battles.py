from django.db import models
from django.utils import timezone

from arena.arenas.models.voters import Voter
from arena.db.secrets import new_secret


class Battle(models.Model):
    """Two answers shown to one voter, A on the left or first."""

    class State(models.TextChoices):
        OPEN = "open"
        VOTED = "voted"
        SKIPPED = "skipped"

    token = models.CharField(max_length=64, unique=True, default=new_secret)
    arena = models.ForeignKey("Arena", models.CASCADE, related_name="battles")
    voter = models.ForeignKey(Voter, models.RESTRICT, related_name="battles", db_index=False)
    prompt = models.ForeignKey("Prompt", models.RESTRICT, related_name="+")
    answer_a = models.ForeignKey("Answer", models.RESTRICT, related_name="+")
    answer_b = models.ForeignKey("Answer", models.RESTRICT, related_name="+")
    # Among those drawn for the voter, so that two tabs cannot both be dealt the next one.
    place = models.PositiveIntegerField(null=True)
    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    names_revealed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    # As the page reports it. The page fetches a battle ahead, so the two times overstate it.
    seconds_on_screen = models.FloatField(null=True)

    # Not stored. A query sets it to False to spare a vote from reading the answers' texts.
    may_withhold = True

    class Meta:
        indexes = [
            models.Index(
                fields=["created_at"], condition=models.Q(state="open"), name="open_battle_by_age"
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(answer_a=models.F("answer_b")), name="battle_has_two_answers"
            ),
            models.UniqueConstraint(fields=["voter", "place"], name="one_battle_per_place"),
        ]
