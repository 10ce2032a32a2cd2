"""Work on a Dask cluster that the user names. Workers get the model and the rules from here."""

import logging
import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from hybrid.classification.classifier import Classifier
from hybrid.core.errors import HybridError, UsageError, require_extra
from hybrid.core.version import __version__
from hybrid.core.workspace import DomainFiles

require_extra("cluster", "distributed")

import distributed  # noqa: E402

T = TypeVar("T")
R = TypeVar("R")

CONNECT_S = 10
AHEAD = 3  # items sent for each worker thread

log = logging.getLogger(__name__)


class Cluster:
    """A connection to a scheduler. Items name their files by paths that every worker can read."""

    def __init__(self, address: str, domains: Sequence[Classifier]) -> None:
        self._plugin = _Domains([_Packed.of(domain) for domain in domains])
        try:
            self._client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
        except (ValueError, KeyError) as error:
            raise UsageError(
                f'"{address}" is not the address of a scheduler, such as tcp://127.0.0.1:8786.'
            ) from error
        except OSError as error:
            raise HybridError(
                f"No scheduler answers at {address}. Start one with `dask scheduler`."
            ) from error

    def __enter__(self) -> Self:
        try:
            self._client.register_plugin(self._plugin, name=self._plugin.name)
        except BaseException:
            self._client.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._plugin.name)
        finally:
            self._client.close()

    def as_completed(
        self, function: Callable[[Sequence[Classifier], T], R], items: Iterable[T]
    ) -> Iterator[tuple[int, R]]:
        """Each item's number and result, as they come. A lost worker's items are done again."""
        waiting, running = enumerate(items), distributed.as_completed(loop=self._client.loop)
        numbers: dict[str, int] = {}
        if not self._client.nthreads():
            log.warning("The cluster has no workers yet. Waiting for `dask worker` to start one.")
        while True:
            room = AHEAD * max(sum(self._client.nthreads().values()), 1) - len(numbers)
            for number, item in islice(waiting, max(room, 0)):
                key = f"{self._plugin.name}-{secrets.token_hex(8)}"
                numbers[key] = number
                running.add(self._client.submit(_call, self._plugin.name, function, item, key=key))
            if not numbers:
                return
            future = next(running)
            try:
                result = future.result()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise HybridError(
                    f"The cluster gave up on part of the work ({error}). Check its workers' "
                    "logs and memory, then run the same command again."
                ) from error
            yield numbers.pop(future.key), result

    def map(
        self, function: Callable[[Sequence[Classifier], T], R], items: Iterable[T]
    ) -> Iterator[R]:
        """The results in the items' order."""
        early, due = {}, 0
        for number, result in self.as_completed(function, items):
            early[number] = result
            while due in early:
                yield early.pop(due)
                due += 1


@dataclass(frozen=True)
class _Packed:
    """A domain's files, by their paths in a workspace."""

    kind: type[Classifier]
    name: str
    rules: str
    contents: Mapping[str, bytes]

    @classmethod
    def of(cls, domain: Classifier) -> "_Packed":
        files, source = domain.files, domain.rulebook.source
        contents = {
            f"ontology/{path.name}": content
            for path, content in source.contents.items()
            if path != source.rules
        }
        for name in domain.rulebook.theory.imports:
            contents[f"ontology/{Path(name).name}"] = (source.rules.parent / name).read_bytes()
        rules = f"rules/{source.rules.name}"
        contents[rules] = source.contents[source.rules]
        contents[files.model.relative_to(files.root).as_posix()] = domain.detector.path.read_bytes()
        return cls(type(domain), domain.name, rules, contents)

    def unpack(self, root: Path) -> Classifier:
        for name, content in self.contents.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        return self.kind(DomainFiles(self.name, root, root / self.rules))


class _Domains(distributed.WorkerPlugin):
    """The scheduler hands this to every worker, including one that joins or restarts later."""

    def __init__(self, packed: Sequence[_Packed]) -> None:
        self.name, self.packed, self.version = f"hybrid-{secrets.token_hex(8)}", packed, __version__

    def setup(self, worker: Any) -> None:
        self._folder = tempfile.TemporaryDirectory(dir=worker.local_directory)
        root = Path(self._folder.name)
        self.domains = [each.unpack(root / each.name) for each in self.packed]

    def teardown(self, worker: Any) -> None:
        self._folder.cleanup()


def _call(plugin: str, function: Callable[[Sequence[Classifier], T], R], item: T) -> R:
    held: Any = distributed.get_worker().plugins[plugin]
    if held.version != __version__:
        raise HybridError(
            f"A worker has hybrid {__version__}, and the client {held.version}. Install the same "
            "release on both."
        )
    return function(held.domains, item)
