from django.http import HttpRequest
from ninja import Field, Router, Schema

from arena.actions.arenas import update_arena
from arena.api.access import Changes, Description, Name, Token, ownership_of, refusals
from arena.models import Arena
from arena.queries.contestants import contestant_in

router = Router(tags=["Managing"], auth=Token())


class ArenaChanges(Changes):
    name: Name | None = None
    description: Description | None = None
    is_public: bool | None = None
    reveal_names: bool | None = None
    show_answers: bool | None = None
    anchor_id: int | None = Field(None, description="The model to pin at 1000; null for none.")


class ArenaOut(Schema):
    slug: str
    name: str
    description: str
    is_public: bool
    reveal_names: bool
    show_answers: bool
    anchor_id: int | None
    is_simulated: bool


RESPONSES = {200: ArenaOut, **refusals(401, 403, 404)}


@router.get("/arenas/{slug:slug}", response=RESPONSES, url_name="arena")
def read_settings(request: HttpRequest, slug: str) -> Arena:
    return ownership_of(request).arena


@router.patch("/arenas/{slug:slug}", response=RESPONSES, url_name="arena")
def change_settings(request: HttpRequest, slug: str, changes: ArenaChanges) -> Arena:
    arena = ownership_of(request).arena
    settings = changes.model_dump(exclude_none=True)
    if "anchor_id" in changes.model_fields_set:
        anchor = changes.anchor_id
        settings["anchor_id"] = None if anchor is None else contestant_in(arena, anchor).pk
    update_arena(arena, **settings)
    return arena
