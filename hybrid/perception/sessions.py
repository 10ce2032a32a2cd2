"""The one place that imports ONNX Runtime, which reports home unless told not to first."""

import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from hybrid.core.errors import HybridError

DIRECT_ML = "DmlExecutionProvider"
# Named one by one, because the default list includes a provider that calls remote models.
LOCAL = ("CUDAExecutionProvider", DIRECT_ML, "CPUExecutionProvider")
_STARTING = threading.Lock()


class Session:
    """A loaded network, which any thread may run. DirectML takes one thread at a time."""

    def __init__(self, loaded: Any) -> None:
        self._loaded = loaded
        self._turn: AbstractContextManager[Any] = (
            threading.Lock() if DIRECT_ML in loaded.get_providers() else nullcontext()
        )
        self.metadata: Mapping[str, str] = loaded.get_modelmeta().custom_metadata_map
        self.outputs: list[str] = [each.name for each in loaded.get_outputs()]

    def run(self, outputs: Sequence[str] | None, inputs: Mapping[str, NDArray[Any]]) -> list[Any]:
        """The outputs that are named, or else all."""
        with self._turn:
            return list(self._loaded.run(outputs, inputs))


def open_session(
    model: bytes, *, source: Path, threads: int = 1, folded_to: Path | None = None
) -> Session:
    """With `folded_to`, the graph is also written there, simplified in ways that suit any chip."""
    with _STARTING:
        onnxruntime = _runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    providers = [name for name in LOCAL if name in onnxruntime.get_available_providers()]
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = DIRECT_ML not in providers  # which refuses it
    if folded_to is not None:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded_to)
    try:
        return Session(onnxruntime.InferenceSession(model, options, providers=providers))
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise HybridError(
            f"{source}: the model is damaged ({error}). Restore it, or run `hybrid train`."
        ) from error


@cache
def _runtime() -> Any:
    """All networks share one pool of working memory, which grows by no more than they ask for."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime as runtime

    kind = runtime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = runtime.OrtMemoryInfo("Cpu", kind, 0, runtime.OrtMemType.DEFAULT)
    runtime.create_and_register_allocator(memory, runtime.OrtArenaCfg({"arena_extend_strategy": 1}))
    return runtime
