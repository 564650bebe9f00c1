import django.db.models.deletion
from django.db import migrations, models
from django.db.models.functions import Coalesce


class Migration(migrations.Migration):
    dependencies = [("arena", "0021_messages")]

    operations = [
        migrations.AddField(
            "source",
            "aspect",
            models.CharField(blank=True, db_default="", default="", max_length=100),
        ),
        migrations.AddField("vote", "ranking", models.BigIntegerField(null=True)),
        migrations.RemoveConstraint(model_name="voter", name="one_voter_per_imported_name"),
        migrations.AddField(
            model_name="voter",
            name="source",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="arena.source",
            ),
        ),
        migrations.AddConstraint(
            model_name="voter",
            constraint=models.UniqueConstraint(
                models.F("arena"),
                models.F("imported_name"),
                Coalesce("source", 0),
                condition=models.Q(("imported_name", ""), _negated=True),
                name="one_voter_per_imported_name",
            ),
        ),
        migrations.AddField(
            "exclusiondecision", "answers", models.PositiveIntegerField(db_default=0, default=0)
        ),
        migrations.AddField(
            "exclusion",
            "answer",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="arena.answer",
            ),
        ),
        migrations.AddConstraint(
            "exclusion",
            models.UniqueConstraint(
                condition=models.Q(("lifted_by", None)),
                fields=("answer",),
                name="one_exclusion_per_answer",
            ),
        ),
        migrations.CreateModel(
            "Correction",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sample", models.PositiveIntegerField(null=True)),
                ("before", models.JSONField(default=dict)),
                (
                    "load",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="corrections",
                        to="arena.load",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="arena.prompt",
                    ),
                ),
                (
                    "answer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="arena.answer",
                    ),
                ),
                (
                    "successor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="arena.answer",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            "SetAside",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.CharField(max_length=20)),
                ("cells", models.TextField()),
                (
                    "load",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="arena.load",
                    ),
                ),
            ],
        ),
        migrations.RemoveField("load", "digest"),
        migrations.RemoveField("load", "gist"),
        migrations.CreateModel(
            "VoteCorrection",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("votes", models.JSONField()),
                ("before", models.JSONField()),
                ("after", models.JSONField()),
                (
                    "load",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="arena.load",
                    ),
                ),
            ],
        ),
    ]
