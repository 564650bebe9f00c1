from django.db import models


class Board(models.Model):
    """A selection of votes: one source's, or with no source all of people's."""

    arena = models.ForeignKey("Arena", models.CASCADE, related_name="boards")
    source = models.OneToOneField("Source", models.CASCADE, null=True, related_name="board")
    latest = models.ForeignKey("Snapshot", models.SET_NULL, null=True, related_name="+")
    # `wanted` rises in the same transaction as each change, so a refit can miss none.
    wanted = models.PositiveBigIntegerField(default=0)
    fitted = models.PositiveBigIntegerField(default=0)
    # Set by the first change that no refit has started on; later ones send no wake-up.
    woken_at = models.DateTimeField(null=True)
    # False while open leaderboards have not been told of the latest snapshot.
    is_announced = models.BooleanField(default=True)
    # [contestant, contestant, votes] as of the latest snapshot, for pairing.
    pair_votes = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["arena"], condition=models.Q(source=None), name="one_main_board"
            )
        ]


class Snapshot(models.Model):
    """The result of one refit. Never changed."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="snapshots")
    votes = models.PositiveBigIntegerField()
    method = models.JSONField()
    warnings = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)


class Standing(models.Model):
    """Mirrors ratings.board.Standing. Stored in the board's order."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="standings")
    contestant = models.ForeignKey("Contestant", models.RESTRICT, related_name="standings")
    model = models.TextField()  # the name at the time
    rating = models.FloatField()
    lower = models.FloatField()
    upper = models.FloatField()
    rank = models.PositiveIntegerField()
    rank_best = models.PositiveIntegerField()
    rank_worst = models.PositiveIntegerField()
    elo = models.FloatField()
    elo_lower = models.FloatField()
    elo_upper = models.FloatField()
    votes = models.PositiveBigIntegerField()
    wins = models.PositiveBigIntegerField()
    losses = models.PositiveBigIntegerField()
    ties = models.PositiveBigIntegerField()
    both_bad = models.PositiveBigIntegerField()
    group = models.PositiveIntegerField()
    provisional = models.BooleanField()

    class Meta:
        ordering = ["id"]
