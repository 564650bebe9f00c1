"""Invitations, members, tokens and passwords."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from arena.actions.arenas import lock_arena
from arena.errors import NotFound, UserError
from arena.models import ApiToken, Arena, Invite, Membership, Role, User
from arena.models.secrets import new_secret, secret_digest
from arena.queries.accounts import site_admins

INVITE_LIFETIME = timedelta(days=7)
TOKEN_PREFIX = "pairena_"


@transaction.atomic
def invite_first_admin() -> str | None:
    """A new secret for the set-up link, which ends earlier ones; None once there is an admin."""
    Invite.objects.filter(arena=None).delete()
    return None if site_admins().exists() else invite(None, Role.OWNER, by=None)


def invite(arena: Arena | None, role: Role, by: User | None, note: str = "") -> str:
    secret = new_secret()
    Invite.objects.create(
        digest=secret_digest(secret),
        arena=arena,
        role=role,
        note=note,
        created_by=by,
        expires_at=timezone.now() + INVITE_LIFETIME,
    )
    return secret


@transaction.atomic
def accept_invite(invite: Invite, user: User) -> None:
    """`user` may be new and unsaved. Of two who use one link together, only one gets in."""
    if not Invite.objects.filter(pk=invite.pk).delete()[0]:
        raise NotFound("This link has just been used.")
    if invite.arena is None:
        user.is_superuser = user.is_staff = True
    user.save()
    if invite.arena is not None:
        member, _ = Membership.objects.get_or_create(
            arena=invite.arena, user=user, defaults={"role": invite.role}
        )
        if invite.role == Role.OWNER:
            member.role = Role.OWNER
            member.save()


def withdraw_invite(arena: Arena, pk: int) -> None:
    arena.invites.filter(pk=pk).delete()


@transaction.atomic
def set_role(arena: Arena, membership: int, role: Role | None) -> None:
    """With None, remove the member. One who stops being an owner loses their links and tokens."""
    lock_arena(arena)
    member = arena.memberships.filter(pk=membership).first()
    if member is None:
        raise NotFound("There is no such member.")
    if role != Role.OWNER and not member.user.is_superuser:
        other_owners = arena.memberships.filter(role=Role.OWNER).exclude(pk=member.pk)
        if not other_owners.exists() and not site_admins().exists():
            raise UserError("That would leave nobody who can manage this arena.")
        arena.invites.filter(created_by=member.user).delete()
        arena.tokens.filter(user=member.user, revoked_at=None).update(revoked_at=timezone.now())
    if role is None:
        member.delete()
    else:
        member.role = role
        member.save()


def issue_token(arena: Arena | None, user: User, name: str) -> str:
    secret = TOKEN_PREFIX + new_secret()
    ApiToken.objects.create(arena=arena, user=user, name=name, digest=secret_digest(secret))
    return secret


def revoke_token(arena: Arena | None, pk: int) -> None:
    ApiToken.objects.filter(arena=arena, pk=pk, revoked_at=None).update(revoked_at=timezone.now())


def reset_password(user: User) -> str:
    """Returns a new random password. Changing it signs the user out everywhere."""
    password = "-".join(secrets.token_hex(3) for _ in range(4))
    user.set_password(password)
    user.save(update_fields=["password"])
    return password
