"""Run the tests that use the database on a PostgreSQL of their own. Takes pytest's arguments."""

import os
import subprocess
import sys

from tests.end_to_end.services import postgresql

if __name__ == "__main__":
    with postgresql() as url:
        pytest = [sys.executable, "-m", "pytest", "-m", "database", *sys.argv[1:]]
        sys.exit(subprocess.call(pytest, env=os.environ | {"DATABASE_URL": url}))
