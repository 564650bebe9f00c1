"""Tables and their constraints."""

from arena.models.accounts import ApiToken, Invite, Membership, Role, User
from arena.models.arenas import Arena
from arena.models.battles import Battle, Voter
from arena.models.boards import Analysis, Board, Snapshot, Standing
from arena.models.calls import Call, Spending
from arena.models.contestants import Contestant
from arena.models.conversations import Conversation, Exchange
from arena.models.endpoints import Endpoint
from arena.models.generations import Draft
from arena.models.jobs import Heartbeat, Job
from arena.models.loads import Load, PromptClaim, RefusedRow
from arena.models.prompts import Answer, Ending, Prompt
from arena.models.reports import Report
from arena.models.scores import Score
from arena.models.votes import Source, Vote

__all__ = [
    "Analysis", "Answer", "ApiToken", "Arena", "Battle", "Board", "Call", "Contestant",
    "Conversation", "Draft", "Ending", "Endpoint", "Exchange", "Heartbeat", "Invite", "Job", "Load",
    "Membership", "Prompt", "PromptClaim", "RefusedRow", "Report", "Role", "Score", "Snapshot",
    "Source", "Spending", "Standing", "User", "Vote", "Voter",
]  # fmt: skip
