"""The real settings, in a data folder that is thrown away."""

import os
from tempfile import TemporaryDirectory

_home = TemporaryDirectory(prefix="pairena-tests-")
for _name in [name for name in os.environ if name.startswith(("ARENA_", "REDIS_URL"))]:
    del os.environ[_name]
os.environ["ARENA_HOME"] = _home.name
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from arena.site.settings import *  # noqa: E402, F403
from arena.site.settings import DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that threads lock as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home.name}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
