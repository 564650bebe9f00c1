"""What the API cannot set up. It runs inside `pairena shell`."""

import json

from arena.actions.accounts import issue_token
from arena.actions.arenas import create_arena
from arena.actions.endpoints import connect_model
from arena.models import User
from benchmarks.faults.material import BENCH, JUDGE, VOTING, WRITER


def furnish(models_url: str) -> None:
    owner = User.objects.create_user("harness")
    arenas = {slug: create_arena(slug, owner=owner, is_public=True) for slug in (VOTING, BENCH)}
    tokens = {slug: issue_token(arena, owner, "faults") for slug, arena in arenas.items()}
    models = {
        name: connect_model(arenas[BENCH], name, address=models_url).contestant_id
        for name in (WRITER, JUDGE)
    }
    print(json.dumps({"tokens": tokens, "models": models}))
