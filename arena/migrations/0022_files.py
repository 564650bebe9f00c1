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
    ]
