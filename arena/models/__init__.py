"""Tables and their constraints."""

from arena.models.accounts import ApiToken, Invite, Membership, Role, User
from arena.models.arenas import Arena
from arena.models.battles import Battle, Voter
from arena.models.boards import Analysis, Board, Snapshot, Standing
from arena.models.contestants import Contestant
from arena.models.jobs import Heartbeat, Job
from arena.models.loads import Load, PromptClaim, RefusedRow
from arena.models.prompts import Answer, Prompt
from arena.models.scores import Score
from arena.models.votes import Source, Vote

__all__ = [
    "Analysis", "Answer", "ApiToken", "Arena", "Battle", "Board", "Contestant", "Heartbeat",
    "Invite", "Job", "Load", "Membership", "Prompt", "PromptClaim", "RefusedRow", "Role", "Score",
    "Snapshot", "Source", "Standing", "User", "Vote", "Voter",
]  # fmt: skip
