from django.db.models import QuerySet

from arena.errors import NotFound
from arena.models import Arena, Report, Vote
from arena.queries.battles import Turn, shown_turns
from arena.text.reasoning import final_answer


def reports_of(arena: Arena) -> QuerySet[Report]:
    """The open ones first, newest first."""
    return arena.reports.select_related("battle", "conversation").order_by("-is_open", "-pk")


def report_in(arena: Arena, pk: int) -> Report:
    if report := arena.reports.filter(pk=pk).first():
        return report
    raise NotFound("There is no such report in this arena.")


def vote_of(report: Report) -> Vote | None:
    if report.conversation:
        return report.conversation.vote
    return Vote.objects.filter(battle=report.battle).first()


def reported_turns(report: Report) -> list[Turn]:
    if report.battle:
        return shown_turns(report.battle)
    exchanges = report.conversation.exchanges.all() if report.conversation else []
    return [Turn(one.prompt, *map(final_answer, one.answers)) for one in exchanges]
