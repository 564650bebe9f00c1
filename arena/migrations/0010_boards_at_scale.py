from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("arena", "0009_hosts")]

    operations = [
        migrations.AddField(
            model_name="board",
            name="appended",
            field=models.PositiveBigIntegerField(db_default=0, default=0),
        ),
        migrations.AddIndex(
            model_name="battle",
            index=models.Index(
                condition=models.Q(state="open"), fields=["created_at"], name="open_battle_by_age"
            ),
        ),
    ]
