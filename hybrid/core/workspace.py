"""Where a domain's files are. The built-in domains are a workspace inside the package."""

from dataclasses import dataclass
from pathlib import Path

from hybrid.core.errors import HybridError, UsageError, suggest

_PACKAGE = Path(__file__).resolve().parents[1]
BUILT_IN = _PACKAGE / "builtin" if (_PACKAGE / "builtin").is_dir() else _PACKAGE.parent
RULE_SUFFIXES = (".owl", ".rdf", ".ttl", ".owx", ".ofn")


@dataclass(frozen=True)
class DomainFiles:
    """A domain exists where its rules file does; the other files may be absent."""

    name: str
    root: Path
    rules: Path

    @property
    def ontology(self) -> Path:
        return self.root / "ontology" / f"{self.name}.owl"

    @property
    def detector(self) -> Path:
        return self.root / "detectors" / self.name

    @property
    def model(self) -> Path:
        return self.detector / "model.onnx"

    @property
    def recipe(self) -> Path:
        return self.detector / "recipe.toml"

    @property
    def data(self) -> Path:
        return self.root / "data" / self.name


def domains_in(root: Path) -> dict[str, DomainFiles]:
    return {path.stem: DomainFiles(path.stem, root, path) for path in _rule_files(root)}


def _rule_files(root: Path) -> list[Path]:
    files = (root / "rules").glob("[!.]*")
    return sorted(path for path in files if path.suffix.lower() in RULE_SUFFIXES)


def is_workspace(folder: Path) -> bool:
    return (folder / "ontology").is_dir() and bool(domains_in(folder))


def own_domains(workspace: Path | None = None) -> dict[str, DomainFiles]:
    """The domains of `workspace`, or of the current folder if it is one."""
    if workspace is not None and not is_workspace(workspace):
        raise UsageError(
            f"{workspace} is not a workspace: it needs an ontology folder, and a rules folder "
            "with a domain in it. Make one with `hybrid new NAME`."
        )
    root = (workspace or Path.cwd()).resolve()
    if root == BUILT_IN or not is_workspace(root):
        return {}
    domains = domains_in(root)
    for path in _rule_files(root):
        if path != (other := domains[path.stem].rules):
            raise HybridError(
                f"{path} and {other.name} are both the rules of {path.stem}. Move the one that is "
                "out of date to another folder."
            )
    return domains


def find_domain(name: str, workspace: Path | None = None) -> DomainFiles:
    domains = domains_in(BUILT_IN) | own_domains(workspace)
    for known, files in domains.items():
        if known.casefold() == name.casefold():
            return files
    nearby = name in domains_in(Path(name))
    hint = f"Give --workspace {name}." if nearby else suggest(name, domains)
    raise UsageError(f'There is no domain "{name}". {hint}')
