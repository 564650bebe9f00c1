"""What the processes of one site must agree on."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from arena.actions.accounts import INVITE_LIFETIME
from arena.actions.upload_parts import hosts_may_differ
from arena.errors import Conflict
from arena.models import Invite, KeyMark, Role
from arena.models.secrets import keyed_digest, secret_digest
from arena.queries.accounts import site_admins

# A set-up link with less time than this left is not handed out again.
LEAST_LIFE = timedelta(days=1)
OTHER_KEY = (
    "This process has a different secret key from the site's. Give every process the same "
    "ARENA_SECRET_KEY; a generated one is in the file secret_key in the first ARENA_HOME."
)


def has_many_processes() -> bool:
    return hosts_may_differ() or bool(settings.REDIS_URL)


def has_other_key() -> bool:
    mark = KeyMark.objects.first() if has_many_processes() else None
    return mark is not None and mark.digest != _key_digest()


def agree_on_key(replace: bool = False) -> None:
    """The first process sets the site's key. The key itself never enters the database."""
    if not has_many_processes():
        return
    mark, _ = KeyMark.objects.get_or_create(pk=1, defaults={"digest": _key_digest()})
    if replace:
        KeyMark.objects.update(digest=_key_digest())
    elif mark.digest != _key_digest():
        raise Conflict(f"{OTHER_KEY} To change the key, start once with --new-secret-key.")


@transaction.atomic
def shared_first_admin_invite() -> str | None:
    """The same secret in every process, so that a second one does not end the first one's link."""
    links, now = Invite.objects.filter(arena=None), timezone.now()
    if site_admins().exists():
        links.delete()
        return None
    link = links.filter(expires_at__gt=now + LEAST_LIFE).first()
    if link is None or link.digest != secret_digest(_secret_of(link)):
        links.delete()
        link = Invite(role=Role.OWNER, expires_at=now + INVITE_LIFETIME)
        link.digest = secret_digest(_secret_of(link))
        link.save()
    return _secret_of(link)


def _secret_of(link: Invite) -> str:
    return keyed_digest(f"first admin until {link.expires_at.timestamp()}")


def _key_digest() -> str:
    return keyed_digest("the site's secret key")
