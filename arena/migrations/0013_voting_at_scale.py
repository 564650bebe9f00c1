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
        migrations.AddIndex(
            model_name="battle",
            index=models.Index(fields=["voter", "prompt"], name="battle_by_voter_and_prompt"),
        ),
    ]
