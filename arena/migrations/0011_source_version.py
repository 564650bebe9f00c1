from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("arena", "0010_boards_at_scale")]

    operations = [
        migrations.AddField(
            model_name="source",
            name="version",
            field=models.PositiveBigIntegerField(db_default=0, default=0),
        ),
    ]
