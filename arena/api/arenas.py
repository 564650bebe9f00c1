from django.http import HttpRequest
from ninja import Router, Schema

from arena.actions.arenas import update_arena
from arena.api.access import Description, Name, Token, ownership_of, refusals
from arena.models import Arena

router = Router(tags=["Managing"], auth=Token())


class ArenaChanges(Schema):
    name: Name | None = None
    description: Description | None = None
    is_public: bool | None = None
    reveal_names: bool | None = None


class ArenaOut(Schema):
    slug: str
    name: str
    description: str
    is_public: bool
    reveal_names: bool
    is_simulated: bool


RESPONSES = {200: ArenaOut, **refusals(401, 403, 404)}


@router.get("/arenas/{slug:slug}", response=RESPONSES, url_name="arena")
def read_settings(request: HttpRequest, slug: str) -> Arena:
    return ownership_of(request).arena


@router.patch("/arenas/{slug:slug}", response=RESPONSES, url_name="arena")
def change_settings(request: HttpRequest, slug: str, changes: ArenaChanges) -> Arena:
    arena = ownership_of(request).arena
    update_arena(arena, **changes.model_dump(exclude_none=True))
    return arena
