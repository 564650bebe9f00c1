"""Tables and their constraints."""

from arena.models.accounts import ApiToken, Invite, Membership, Role, User
from arena.models.arenas import Arena
from arena.models.battles import Battle, Voter
from arena.models.boards import Analysis, Board, Snapshot, Standing
from arena.models.calls import Call, Spending
from arena.models.contestants import Contestant
from arena.models.conversations import Conversation, Exchange
from arena.models.endpoints import Endpoint
from arena.models.exclusions import Decision, Exclusion, Ground
from arena.models.generations import Draft
from arena.models.jobs import Heartbeat, Job
from arena.models.loads import Load, PromptClaim, RefusedRow
from arena.models.prompts import Answer, Ending, Prompt
from arena.models.publications import Publication
from arena.models.reports import Report
from arena.models.scores import Grading, Score, Scorecard
from arena.models.screenings import Screening
from arena.models.studies import Assignment, Item, Participant, Study, StudyLink
from arena.models.votes import Source, Vote

__all__ = [
    "Analysis", "Answer", "ApiToken", "Arena", "Assignment", "Battle", "Board", "Call",
    "Contestant", "Conversation", "Decision", "Draft", "Ending", "Endpoint", "Exchange",
    "Exclusion", "Grading", "Ground", "Heartbeat", "Invite", "Item", "Job", "Load", "Membership",
    "Participant", "Prompt", "PromptClaim", "Publication", "RefusedRow", "Report", "Role", "Score",
    "Scorecard", "Screening", "Snapshot", "Source", "Spending", "Standing", "Study", "StudyLink",
    "User", "Vote", "Voter",
]  # fmt: skip
