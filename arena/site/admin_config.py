from importlib import import_module

from django.contrib.admin.apps import SimpleAdminConfig


class OwnTablesAdmin(SimpleAdminConfig):
    """Django's usual search would add allauth's pages, for providers and tokens that go unused."""

    def ready(self) -> None:
        super().ready()
        import_module("arena.admin")
