"""Prompts that people typed are marked private, and voters' addresses from logs are keyed."""

import ipaddress
import re
from typing import Any

from django.db import migrations, models
from django.db.models import Q

from arena.db.secrets import keyed_digest
from arena.messages.items import item_digest, item_of

CHAT_LOGS = ("FastChat log", "LMArena battles", "Kaggle battles", "Open WebUI")


def mark_private(apps: Any, schema_editor: Any) -> None:
    prompts, loads, claims = (
        apps.get_model("arena", name).objects.using(schema_editor.connection.alias)
        for name in ("Prompt", "Load", "PromptClaim")
    )
    prompts.filter(~Q(live_key="") | Q(prompt_set="pairena-live")).update(is_private=True)
    for load in loads.filter(kind="votes").select_related("job"):
        reports = load.job.result.get("files", [])
        layouts = {one.get("layout") for one in reports if one["file"].endswith(load.file_name)}
        if layouts.isdisjoint(CHAT_LOGS):
            continue
        prompts.filter(load=load).exclude(digest="").update(is_private=True)
        filled_in = claims.filter(load=load, filled__icontains="turns")
        prompts.filter(pk__in=filled_in.values("prompt")).update(is_private=True)
    # Those from another arena's export were hidden by their lack of a digest, and could not open.
    for prompt in prompts.filter(prompt_set="pairena-live").exclude(live_key="").iterator():
        turns = prompt.turns
        prompts.filter(pk=prompt.pk).update(
            live_key="",
            digest=item_digest(item_of(turns)) if turns else "",
            opening_digest=item_digest(item_of(turns[:1])) if turns else "",
        )


def key_addresses(apps: Any, schema_editor: Any) -> None:
    voters = apps.get_model("arena", "Voter").objects.using(schema_editor.connection.alias)
    named = voters.exclude(imported_name="").values_list("pk", "arena", "imported_name")
    for pk, arena, name in [one for one in named.iterator() if is_address(one[2])]:
        keyed = keyed_digest(f"voter {arena} {name}")[:16]
        voters.filter(pk=pk).update(imported_name=f"address-{keyed}")


def is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.removeprefix("arena_user_"))
    except ValueError:
        return bool(re.fullmatch("address-[0-9a-f]{12}", name))
    return True


class Migration(migrations.Migration):
    dependencies = [("arena", "0013_voting_at_scale")]
    operations = [
        migrations.AddField(
            model_name="prompt",
            name="is_private",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.RunPython(mark_private, migrations.RunPython.noop),
        migrations.RunPython(key_addresses, migrations.RunPython.noop),
    ]
