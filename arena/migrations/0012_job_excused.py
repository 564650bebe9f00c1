from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("arena", "0011_source_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="excused",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
    ]
