from collections.abc import Sequence

from django.db.models import Q, QuerySet

from arena.errors import NotFound
from arena.models import Arena, Conversation, Exchange
from arena.models.secrets import secret_digest
from arena.queries.arenas import Caller
from arena.queries.battles import is_that_voter
from arena.text.reasoning import final_answer


def conversation_for_voter(token: str, caller: Caller, cookie: str) -> Conversation:
    """The one gate to a conversation."""
    kept = Conversation.objects.filter(token=token, erased_at=None)
    for found in kept.select_related("arena", "voter"):
        if caller.may_view(found.arena) and is_that_voter(found.voter, caller, cookie):
            return found
    raise NotFound("There is no such conversation for this voter, or it has been deleted.")


def own_conversations(arena: Arena, caller: Caller, cookie: str) -> QuerySet[Conversation]:
    """Newest first."""
    is_theirs = Q(cookie_digest=secret_digest(cookie))
    voters = arena.voters.filter(is_theirs | Q(user=caller.user) if caller.user else is_theirs)
    return Conversation.objects.filter(voter__in=voters, erased_at=None).order_by("-pk")


def finished(exchanges: Sequence[Exchange]) -> list[Exchange]:
    return [one for one in exchanges if one.state == Exchange.State.DONE]


def is_running(exchanges: Sequence[Exchange]) -> bool:
    return any(one.state == Exchange.State.RUNNING for one in exchanges)


def why_no_vote(conversation: Conversation, exchanges: Sequence[Exchange]) -> str:
    """Empty if it can take one."""
    if conversation.vote_id:
        return "This battle already has a different vote, which stands."
    if conversation.erased_at or conversation.has_expired:
        return "This battle is closed."
    if is_running(exchanges):
        return "Wait for both answers, or stop them, before you vote."
    if conversation.is_void:
        return "One side failed, so this battle takes no vote."
    return "" if finished(exchanges) else "There are no answers to vote on."


def has_seen_named(conversation: Conversation, first: Exchange) -> bool:
    """Whether the voter has met one of these answers before, and been told its author."""
    told = Exchange.objects.filter(
        conversation__voter=conversation.voter_id, conversation__names_revealed=True, number=1
    )
    earlier = told.filter(prompt=first.prompt).values_list("answer_a", "answer_b")
    known = {final_answer(answer) for pair in earlier for answer in pair}
    return any(final_answer(answer) in known for answer in first.answers)
