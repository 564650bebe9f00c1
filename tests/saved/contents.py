"""What a site's data folder holds, read by a command, which first brings it up to date."""

import json
from typing import Any

from tests.support.installation import Installation


def contents_of(site: Installation, keys: object) -> Any:
    """`keys` has the site's addresses and tokens."""
    (site.folder / "keys.json").write_text(json.dumps(keys))
    code = "from tests.saved.reading import print_contents; print_contents()"
    return json.loads(site.run("shell", "--no-imports", "-c", code))
