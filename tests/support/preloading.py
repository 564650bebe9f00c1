"""What the fork server imports once: whatever is slow to import and reads no setting."""

import gc
from importlib import import_module
from pkgutil import walk_packages

from django.conf import settings

LIBRARIES = (
    *("a2wsgi", "aiohttp", "choix", "cryptography.fernet", "prometheus_client", "psycopg"),
    *("pyarrow.compute", "pyarrow.csv", "pydantic", "redis", "requests", "rich.progress"),
    *("celery.app.amqp", "celery.worker.consumer", "channels_redis.core", "uvloop"),
    *("uvicorn.protocols.http.auto", "uvicorn.protocols.websockets.websockets_sansio_impl"),
    *("anyascii", "celery.worker.components", "filelock", "kombu.transport.memory", "whitenoise"),
    *("django.contrib.admin", "django.db.migrations.executor", "django.test"),
)
WITHOUT_DJANGO = (
    *("ratings", "arena.charts", "arena.evals", "arena.formats", "arena.providers", "arena.text"),
)  # fmt: skip
SELDOM_USED = ("arena.providers.local", "arena.providers.gemini", "arena.providers.anthropic")

gc.disable()
for name in LIBRARIES:
    import_module(name)
for name in WITHOUT_DJANGO:
    for module in walk_packages(import_module(name).__path__, f"{name}."):
        if not module.name.startswith(SELDOM_USED):
            import_module(module.name)
gc.freeze()
gc.enable()
assert not settings.configured, "Each process must read the settings of its own environment."
