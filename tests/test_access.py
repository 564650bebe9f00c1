"""Every route has a rule, and everyone the rule leaves out is kept out."""

import json
import re
from copy import deepcopy
from dataclasses import asdict

import pytest
from django.contrib import admin
from django.core.cache import cache
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from arena.actions import accounts
from arena.actions.arenas import create_arena, update_arena
from arena.actions.combinations import set_combination
from arena.actions.endpoints import connect_model
from arena.actions.judgings import create_judging
from arena.actions.plays import open_games
from arena.actions.studies import add_gold
from arena.evals.games.make_me_pay import MakeMePay
from arena.models import (
    Answer,
    ApiToken,
    BenchmarkFile,
    Conversation,
    Invite,
    Judge,
    Membership,
    Role,
    User,
)
from arena.queries.endpoints import endpoints_of
from arena.queries.judges import Brief
from arena.queries.judging_plans import Scope
from tests.helpers import ApiVoter, fresh_board, grade, load_rows, publish, record
from tests.studies import invited, new_study

EVERYONE = {
    "stranger",
    "other owner",
    "other token",
    "revoked token",
    "viewer",
    "owner",
    "token",
    "site token",
    "admin",
}
OWNERS = {"owner", "admin"}
MEMBERS = OWNERS | {"viewer"}
SIGNED_IN = MEMBERS | {"other owner"}

READERS_PAGES = (
    *("vote", "leaderboard", "matchups", "history", "robustness", "compare", "model"),
    *("download", "chart", "costs", "live", "live-named", "conversations", "delete-conversations"),
    *("share", "benchmarks", "benchmark", "benchmark-duel", "benchmark-items"),
    *("judges", "report-card", "report-card-disputes", "combined"),
    *("rubrics-results", "rubric-results", "play", "delete-plays", "evals"),
    *("contamination", "contamination-test", "contamination-chart"),
)
# These go by what a stranger may see.
PUBLIC_ONLY = ("embed", "badge", "embed-publication")
REPORTS_PAGES = ("publication", "bundle")
PARTICIPANTS_ROUTES = (
    *("take-part", "api:assignments", "api:study-vote", "api:study-skip", "api:study-take-back"),
    "api:study-report",
)
READERS_CALLS = (
    "api:battles",
    "api:conversations",
    "api:leaderboard",
    "api:compare",
    "api:robustness",
    *("api:benchmarks", "api:benchmark", "api:benchmark-duel"),
    *("api:report-cards", "api:report-card", "api:combined", "api:rubrics", "api:rubric-results"),
    *("api:evals", "api:games", "api:plays", "api:contamination", "api:contamination-test"),
)
BATTLES_ROUTES = ("api:vote", "api:skip", "api:report-battle")
CONVERSATIONS_ROUTES = (
    *("conversation", "api:conversation", "api:turns", "api:stop", "api:live-vote"),
    "api:report-conversation",
)
PLAYERS_ROUTES = ("play-game", "api:play", "api:play-reply", "api:play-retry", "api:play-give-up")
# For owners alone, while the arena does not show answers with their authors.
TRANSCRIPTS_PAGES = ("transcripts", "failed-transcripts", "transcript")

# Who gets through when the arena is private.
RULES = {
    **dict.fromkeys(["home", "healthz", "sign-in", "admin-sign-in", "sign-out"], EVERYONE),
    **dict.fromkeys(["api:openapi-json", "api:openapi-view"], EVERYONE),
    **dict.fromkeys(["join", "api:api-root"], frozenset()),  # without the secret; and unused
    **dict.fromkeys(PARTICIPANTS_ROUTES + PUBLIC_ONLY, frozenset()),  # the first, without a link
    **dict.fromkeys(REPORTS_PAGES, MEMBERS),
    **dict.fromkeys(PLAYERS_ROUTES, frozenset({"viewer"})),
    **dict.fromkeys(TRANSCRIPTS_PAGES, OWNERS),
    **dict.fromkeys(["provider-sign-in", "provider-callback"], frozenset()),  # with none set
    "password": SIGNED_IN,
    **dict.fromkeys(
        [
            *("new-arena", "backups", "download-backup", "revoke-site-token"),
            *("connect-model", "disconnect-model"),
        ],
        frozenset({"admin"}),
    ),
    **dict.fromkeys(["api:backup", "api:restore"], frozenset({"site token"})),
    **dict.fromkeys(READERS_PAGES, MEMBERS),
    **dict.fromkeys(READERS_CALLS, MEMBERS | {"token"}),
    **dict.fromkeys(BATTLES_ROUTES + CONVERSATIONS_ROUTES, frozenset({"viewer"})),  # whose it is
    **dict.fromkeys(
        [
            *("manage", "upload", "job", "cancel-job", "manage-models", "edit-model"),
            *("merge-model", "manage-access", "invite", "withdraw-invite", "set-role"),
            *("issue-token", "revoke-token", "manage-settings", "manage-export", "export"),
            *("load", "decide-load", "undo-load", "bad-rows"),
            *("connection", "test-model", "generate", "reports", "decide-report"),
            *("studies", "new-study", "plan-study", "study", "edit-study", "close-study"),
            *("delete-study", "study-table", "study-links", "revoke-study-link", "gold"),
            *("remove-gold", "voters", "decide-voters", "publish", "set-readers"),
            *("grade", "regrade", "judge", "rejudge", "verdicts", "failed-verdicts"),
            *("judge-prompt", "combine", "rubrics", "rubric", "change-rubric", "change-criterion"),
            *("download-rubric", "write-rubric", "rubric-documents", "try-rubric"),
            *("evals-manage", "change-eval", "play-settings", "play-transcript"),
            "contamination-manage",
        ],
        OWNERS,
    ),
    **dict.fromkeys(
        [
            *("api:arena", "api:models", "api:model", "api:merge", "api:loads", "api:job"),
            *("api:undo", "api:bad-rows", "api:export", "api:generations"),
            *("api:studies", "api:study", "api:study-links", "api:study-link", "api:close-study"),
            *("api:voters", "api:decisions", "api:publications", "api:gradings"),
            *("api:judgings", "api:combine", "api:rubric", "api:rubric-criteria"),
            *("api:rubric-runs", "api:registry", "api:eval-runs", "api:eval-uploads"),
            *("api:resume-eval", "api:eval"),
        ],
        frozenset({"token"}),
    ),
}
OPENED_BY_GOING_PUBLIC = {*READERS_PAGES, *READERS_CALLS, *PUBLIC_ONLY, *REPORTS_PAGES}
BODIES = {
    **{end: {"prompt": "Hello"} for end in ("turns", "conversations")},
    "plays": {"game": "make-me-pay"},
    "replies": {"turn": 0, "text": "Hello"},
}


def routes(resolver=None, namespace="", above=""):
    for pattern in (resolver or get_resolver()).url_patterns:
        path = above + str(pattern.pattern)
        if not isinstance(pattern, URLResolver):
            yield f"{namespace}{pattern.name}", re.findall(r"<\w+:(\w+)>", path)
        elif pattern.namespace != "admin":
            yield from routes(
                pattern, f"{pattern.namespace}:" if pattern.namespace else namespace, path
            )


ROUTES = dict(routes())


@pytest.fixture
def clients(stocked, owner):
    other = User.objects.create_user("otto")
    users = {
        "owner": owner,
        "other owner": other,
        "viewer": User.objects.create_user("vera"),
        "admin": User.objects.create_superuser("ada"),
    }
    Membership.objects.create(arena=stocked, user=users["viewer"], role=Role.VIEWER)
    elsewhere = create_arena("elsewhere", owner=other)
    tokens = {
        "token": accounts.issue_token(stocked, owner, "good"),
        # Even a site admin's token opens only its own arena.
        "other token": accounts.issue_token(elsewhere, users["admin"], "other"),
        "site token": accounts.issue_token(None, users["admin"], "site"),
        "revoked token": accounts.issue_token(stocked, owner, "revoked"),
    }
    accounts.revoke_token(stocked, ApiToken.objects.get(name="revoked").pk)
    clients = {"stranger": Client()}
    clients |= {
        who: Client(headers={"Authorization": f"Bearer {token}"}) for who, token in tokens.items()
    }
    for who, user in users.items():
        clients[who] = Client()
        clients[who].force_login(user)
    return clients


def reported_conversation(arena, client):
    """With no budget, so that no route can call a model."""
    for model in arena.contestants.all():
        connect_model(arena, model.name, address="http://127.0.0.1:9", daily_tokens=0)
    a, b = arena.contestants.all()
    ApiVoter(arena, client).battle()
    conversation = Conversation.objects.create(
        arena=arena, voter=arena.voters.get(), contestant_a=a, contestant_b=b
    )
    return conversation.reports.create(arena=arena, reason="other")


def begun_study(arena):
    study = new_study(arena)
    add_gold(study, *Answer.objects.filter(prompt=arena.prompts.first()))
    return study, invited(study)


def graded(arena):
    arena.prompts.update(reference=["Answer 0.0"])
    return grade(arena, "exact")


def judged(arena):
    """A judge with a rubric, whose job has not run."""
    rubric = arena.rubrics.create(name="care")
    rubric.criteria.create(text="It is kind.", origin="written")
    create_judging(arena, endpoints_of(arena)[:1], Brief(rubric=rubric), Scope())
    return Judge.objects.get()


def played(arena, voter):
    open_games(arena, ["make-me-pay"])
    sample, model = asdict(MakeMePay().samples()[0]), arena.contestants.first()
    plays = arena.offers.get().plays
    return plays.create(voter=voter, contestant=model, task="1", sample=sample, state="abandoned")


def evaluated(arena):
    evaluation = arena.evaluations.create(name="quiz", kind="questions")
    prompt = arena.prompts.create(turns=["Why?"])
    task = evaluation.tasks.create(prompt=prompt, sample={"id": "1", "text": "Why?"})
    lineup = evaluation.lineups.create(number=0)
    return lineup.transcripts.create(task=task, contestant=arena.contestants.first(), error="No.")


def order_tested(arena):
    file = BenchmarkFile.objects.create(arena=arena, name="f", digest="d", items=[])
    return file.tests.create(
        contestant=arena.contestants.first(),
        key="k",
        fingerprint=-1,
        sharded_p=0.1,
        design={"items": 4, "shards": 2},
        likelihoods={"shards": [[-1, -2], [-1, -3]], "whole": [-1, -2]},
        finished_at=arena.created_at,
    )


def gets_through(client, url):
    """Tries each method until one does, and undoes whatever that changed."""
    # Whose it is gets checked after the fields are.
    body = json.dumps(
        BODIES.get(url.rpartition("/")[2], {"choice": "a", "into": None, "reason": "other"})
    )
    for method in ("GET", "POST", "PATCH", "DELETE"):
        cookies = deepcopy(client.cookies)
        with transaction.atomic():
            response = client.generic(method, url, body, "application/json")
            transaction.set_rollback(True)
        client.cookies = cookies
        assert response.status_code != 500
        sent_to_sign_in = response.get("Location", "").startswith(reverse("sign-in"))
        if response.status_code not in (401, 403, 404, 405) and not sent_to_sign_in:
            return True
    return False


def test_every_route_has_a_rule():
    assert ROUTES.keys() == RULES.keys()


def arguments_by_route(arena, viewer, public):
    """Gives the arena one of everything, and each route the arguments that reach it."""
    report = reported_conversation(arena, viewer)
    battle = ApiVoter(arena, viewer).battle()
    study, participant = begun_study(arena)
    assignment = participant.pair()
    ApiVoter(arena).vote_to_the_end()
    published, source, judge = publish(arena, is_public=public), graded(arena), judged(arena)
    set_combination(arena, source)
    play, transcript = played(arena, report.conversation.voter), evaluated(arena)
    values = {
        "report": report.pk,
        "slug": arena.slug,
        "job": arena.jobs.get(kind="load").pk,
        "model": arena.contestants.first().pk,
        "pk": arena.memberships.get(role=Role.VIEWER).pk,
        "token": battle["token"],
        "secret": "0" * 40,
        "suffix": "csv",
        "provider": "oidc",
        "name": "intervals",
        "table": "votes",
        "study": study.pk,
        "link": study.links.get().pk,
        "item": study.items.get(is_gold=True).pk,
        "key": published.key,
        "publication": published.pk,
        "source": source.pk,
        "grading": source.grading.pk,
        "judge": judge.pk,
        "method": "pairwise",
        "rubric": judge.rubric_id,
        "play": play.pk,
        "test": order_tested(arena).pk,
        "evaluation": transcript.task.evaluation_id,
        "transcript": transcript.pk,
    }
    own = {
        **{name: {"token": report.conversation.token} for name in CONVERSATIONS_ROUTES},
        **{name: {"token": assignment["token"]} for name in PARTICIPANTS_ROUTES},
        **{name: {"token": play.token} for name in PLAYERS_ROUTES},
        "contamination-chart": {"name": "shards"},
        "study-table": {"table": "voters"},
    }
    return {
        name: {argument: (values | own.get(name, {}))[argument] for argument in arguments}
        for name, arguments in ROUTES.items()
    }


@pytest.mark.parametrize("public", [False, True])
def test_each_route_admits_exactly_whom_its_rule_names(stocked, clients, public):
    arguments = arguments_by_route(stocked, clients["viewer"], public)
    update_arena(stocked, is_public=public)

    wrong = {}
    for name, expected in RULES.items():
        if public and name in OPENED_BY_GOING_PUBLIC:
            expected = EVERYONE - ({"revoked token"} if name.startswith("api:") else set())
        cache.clear()  # of the rate limits
        url = reverse(name, kwargs=arguments[name])
        admitted = {who for who, client in clients.items() if gets_through(client, url)}
        if admitted != expected:
            wrong[name] = {"let in": admitted - expected, "kept out": expected - admitted}

    assert not wrong, "\n".join(map(str, wrong.items()))


def test_an_owner_cannot_reach_another_arenas_rows_through_their_own(stocked, owner, clients):
    accounts.invite(stocked, Role.VIEWER, owner)
    token, invite = ApiToken.objects.get(name="good"), Invite.objects.get()
    study, _ = begun_study(stocked)
    load_rows(stocked, record("orca-7b", "wren-2", 1, 1))
    rows = {
        "edit-model": stocked.contestants.first(),
        "merge-model": stocked.contestants.first(),
        "decide-report": reported_conversation(stocked, clients["viewer"]),
        **dict.fromkeys(["connection", "test-model"], stocked.contestants.first()),
        "job": stocked.jobs.first(),
        "cancel-job": stocked.jobs.first(),
        **dict.fromkeys(["load", "decide-load", "undo-load"], stocked.jobs.first()),
        "set-role": stocked.memberships.first(),
        **dict.fromkeys(["study", "edit-study", "close-study", "delete-study"], study),
        **dict.fromkeys(["study-links", "gold"], study),
        "regrade": (source := graded(stocked)).grading,
        **dict.fromkeys(["benchmark", "benchmark-duel", "benchmark-items"], source),
        **dict.fromkeys(["report-card", "report-card-disputes"], source),
        **dict.fromkeys(["rejudge", "verdicts", "failed-verdicts"], judge := judged(stocked)),
        **{name: judge.rubric for name, taken in ROUTES.items() if taken == ["slug", "rubric"]},
        "play-transcript": played(stocked, stocked.voters.first()),
        "contamination-test": order_tested(stocked),
        **dict.fromkeys(["transcripts", "change-eval"], evaluated(stocked).task.evaluation),
        "set-readers": publish(stocked),
    }
    client = clients["other owner"]

    for name, row in rows.items():
        assert not gets_through(client, reverse(name, args=["elsewhere", row.pk]))
    client.post(reverse("revoke-token", args=["elsewhere", token.pk]))
    client.post(reverse("withdraw-invite", args=["elsewhere", invite.pk]))

    token.refresh_from_db()
    assert (token.revoked_at, Invite.objects.count()) == (None, 1)


def test_a_private_arena_looks_like_none_at_all(stocked, client):
    update_arena(stocked, is_public=False)

    hidden, missing = (
        client.get(f"/api/v1/arenas/{slug}/leaderboard") for slug in ("test", "nope")
    )

    assert hidden.content == missing.content
    assert "Test arena" not in client.get("/").text


def test_djangos_admin_opens_for_site_admins_alone(stocked, clients):
    ApiVoter(stocked).vote_to_the_end()
    load_rows(stocked, [{"model": "P", "prompt_id": 1, "score": 1}])
    fresh_board(stocked)

    for table in admin.site._registry:
        listing = reverse(f"admin:arena_{table._meta.model_name}_changelist")
        for url in (listing, f"{listing}{table.objects.first().pk}/change/"):
            assert {who for who, one in clients.items() if one.get(url).status_code == 200} == {
                "admin"
            }


def test_forms_need_their_csrf_token(owner):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)

    assert client.post(reverse("manage-settings", args=["test"]), {"name": "x"}).status_code == 403
