"""The entries in registry folders, by name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.evals.naming import nearest
from arena.evals.registry.documents import RegistryDocument, read_entries
from arena.formats.records import MAX_NAME_LENGTH
from arena.text.printable import storable
from arena.util.errors import BadFile, UserError
from arena.util.names import quoted


@dataclass(frozen=True)
class LocatedEntry:
    """An entry, and where it was found."""

    written: RegistryDocument
    file: Path
    data: Path  # the folder that its paths start from
    registry: Path

    def __str__(self) -> str:
        return f"{self.file}, line {self.written.line}"

    def error(self, problem: object) -> UserError:
        return UserError(storable(f"{self}, entry {self.written.name}: {problem}"))

    def path(self, key: str, value: object) -> Path:
        if not isinstance(value, str) or not value.strip() or storable(value) != value:
            raise UserError(f"{key} must be a path, but is {quoted(value)}.")
        try:
            folder = self.data.resolve()
            path = (folder / value.replace("\\", "/")).resolve()
            is_inside = path.is_relative_to(folder) and folder.is_relative_to(self.registry)
            members = path.rglob("*") if is_inside and path.is_dir() else ()
            if is_inside and all(one.resolve().is_relative_to(folder) for one in members):
                return path
        except (OSError, RuntimeError):
            raise UserError(f"{key}, {quoted(value)}, cannot be followed. Mend the path.") from None
        raise UserError(
            f"{key}, {quoted(value)}, leaves the data folder {self.data}, itself or by a link. "
            "Copy the data into that folder."
        )


class RegistryIndex:
    def __init__(self, registries: Sequence[Path]) -> None:
        self.sources: dict[str, list[LocatedEntry]] = defaultdict(list)
        files = {found[0].absolute(): found for path in registries for found in _files(path)}
        for file, data, registry in files.values():
            for written in _entries(file, registry):
                self.sources[written.name].append(LocatedEntry(written, file, data, registry))

    def named(self, typed: str) -> str | None:
        if typed in self.sources:
            return typed
        return next((name for name in self.sources if folded(name) == folded(typed)), None)

    def follow(self, name: str) -> tuple[LocatedEntry, dict[str, Any], str]:
        """The entry that any aliases lead to, its keys, and the first description on the way."""
        trail, description = [name], ""
        while True:
            source, body = self._only(trail[-1])
            description = description or " ".join(str(body.get("description") or "").split())
            if "id" not in body:
                return source, body, storable(description)
            if (target := str(body["id"])) in trail:
                loop = " → ".join([*trail, target])
                raise source.error(f"the aliases {loop} form a loop. Point one at a real entry.")
            if target not in self.sources:
                raise source.error(
                    f"its id, {quoted(target)}, names no entry. {nearest(target, self.sources)}"
                    "Mend the id, or add that entry."
                )
            trail.append(target)

    def _only(self, name: str) -> tuple[LocatedEntry, dict[str, Any]]:
        source, *others = self.sources[name]
        if others:
            raise source.error(f"the name is also used in {others[0]}. Rename or remove one.")
        if source.written.problem:
            raise source.error(source.written.problem)
        if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
            raise source.error(f"a name must be one line of 1 to {MAX_NAME_LENGTH} characters.")
        body = source.written.body
        if not isinstance(body := {"id": body} if isinstance(body, str) else body, dict):
            raise source.error("it has no keys. Indent `grader:` and `samples:` below its name.")
        return source, {str(key): value for key, value in body.items()}


def folded(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _entries(file: Path, registry: Path) -> list[RegistryDocument]:
    try:
        if file.is_symlink() and not (file.exists() and file.resolve().is_relative_to(registry)):
            raise BadFile(str(file), "this links to outside the registry. Copy the file in.")
        return read_entries(file)
    except BadFile as error:
        return [RegistryDocument(file.stem, 1, problem=str(error).removeprefix(f"{file}: "))]


def _files(given: Path) -> Iterator[tuple[Path, Path, Path]]:
    """Each YAML file, the folder of its data, and the folder that both must stay in."""
    if not given.exists():
        raise UserError(f"There is no registry at {given}. Give a folder or a YAML file.")
    given = given.resolve()
    if given.is_file():
        if given.suffix.lower() not in (".yaml", ".yml"):
            raise UserError(f"{given} is not YAML. If it holds samples, give it as data (--data).")
        files, top = [given], given.parent
    else:
        inner = (given / "evals/registry", given / "registry", given)  # in a whole checkout
        top = next((folder for folder in inner if (folder / "evals").is_dir()), given).resolve()
        patterns = ["evals/**/*"] if (top / "evals").is_dir() else ["*", "[!.]*/*"]
        files = sorted(file for one in patterns for file in top.glob(one) if _is_yaml(file))
    if not files:
        raise UserError(
            f"{given} has no YAML file, in it or in evals/. Add one, or check the path."
        )
    top = top.parent if top.name == "evals" and (top.parent / "data").is_dir() else top
    for file in files:
        has_layout = file.is_relative_to(top / "evals") and (top / "data").is_dir()
        yield file, top / "data" if has_layout else file.parent, top


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
