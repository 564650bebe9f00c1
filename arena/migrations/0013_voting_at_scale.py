import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("arena", "0012_job_excused"),
    ]

    operations = [
        migrations.AddField(
            model_name="board", name="voted_at", field=models.DateTimeField(null=True)
        ),
        migrations.AddField(
            model_name="battle", name="place", field=models.PositiveIntegerField(null=True)
        ),
        migrations.AddConstraint(
            model_name="battle",
            constraint=models.UniqueConstraint(
                fields=("voter", "place"), name="one_battle_per_place"
            ),
        ),
        migrations.AlterField(
            model_name="battle",
            name="voter",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="battles",
                to="arena.voter",
            ),
        ),
    ]
