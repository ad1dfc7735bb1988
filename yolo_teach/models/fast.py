"""The fast path on a CPU: the same module, exported to ONNX and run by ONNX Runtime.

Nothing here changes what a network computes, so a reader can pass it by. $YOLO_TEACH_PLAIN switches it off.
"""

import io
import logging
import os
import tempfile
import threading
import warnings
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor, nn
from xxhash import xxh3_64_intdigest

from ..system.files import atomically
from .digest import weights_digest

log = logging.getLogger(__name__)
MAX_WEIGHTS = 100_000_000  # an export copies them several times over
_sessions: WeakKeyDictionary[nn.Module, tuple[list[Any], Any]] = WeakKeyDictionary()
_exporting = threading.Lock()


def to_onnx(module: nn.Module, example: Tensor, outputs: tuple[str, ...] = ("output",)) -> bytes:
    """The module as an ONNX graph for inputs of that very shape."""
    file: Any = io.BytesIO()
    torch._C._jit_set_onnx_log_output_stream("stderr")  # a failed export prints its graph, which must spoil no JSON
    with warnings.catch_warnings(action="ignore"), torch.no_grad():  # they say that shapes are fixed, as is meant
        torch.onnx.export(
            module, (example,), file, input_names=["pixels"], output_names=outputs, opset_version=20, dynamo=False
        )
    return file.getvalue()


def run_fast(module: nn.Module, inputs: Tensor, keep: bool = False, int8: bool = False) -> Tensor:
    """`module(inputs)` in eval mode. A module that has changed since its first call stays with PyTorch.

    With `keep`, the export is stored for later processes. With `int8`, matrix products work on 8-bit numbers.
    """
    if inputs.device.type != "cpu" or os.environ.get("YOLO_TEACH_PLAIN"):
        return module(inputs)
    with _exporting:
        state = [inputs.shape[1:], *_state(module)]
        if module not in _sessions:
            _sessions[module] = state, _session(module, inputs[:1], keep, int8)
        exported, session = _sessions[module]
    if session is None or state != exported:
        return module(inputs)
    rows = [session.run(None, {"pixels": each[None]})[0] for each in inputs.numpy()]
    return torch.from_numpy(np.concatenate(rows))


def _state(module: nn.Module) -> list[Any]:
    """Differs once a layer is replaced or hooked, or any weight changes.

    PyTorch keeps no record of an edit through `.data` or NumPy, so the numbers themselves are hashed, at every call.
    """
    state: list[Any] = []
    for each in module.modules():
        state += [id(each), len(each._forward_hooks), len(each._forward_pre_hooks)]
        for tensor in (*each._parameters.values(), *each._buffers.values()):
            if tensor is not None:
                state.append(xxh3_64_intdigest(tensor.detach().contiguous().numpy().data))
    return state


@cache
def _runtime() -> ModuleType | None:
    """ONNX Runtime, if it loads. On Windows it needs a recent Visual C++ runtime, which a computer may lack."""
    try:
        return import_module("onnxruntime")
    except (ImportError, OSError) as error:
        log.warning("ONNX Runtime does not load (%s), so PyTorch does the work, more slowly.", error)
        return None


def _session(module: nn.Module, example: Tensor, keep: bool, int8: bool) -> Any:
    onnxruntime = _runtime()
    if onnxruntime is None:
        return None
    hooked = any(each._forward_hooks or each._forward_pre_hooks for each in module.modules())
    if hooked or sum(each.numel() for each in module.parameters()) > MAX_WEIGHTS:
        return None
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between calls, the cores are PyTorch's

    def opened(graph: bytes | Path) -> Any:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    path = _place(module, example, int8) if keep else None
    if path:
        with suppress(Exception):  # not stored yet, or damaged
            return opened(path)
    try:
        graph = to_onnx(module, example)
        graph = _in_8_bits(graph) if int8 else graph
        session = opened(graph)
    except Exception as error:  # not every layer of every timm model can be exported
        log.info("This network runs in plain PyTorch: %s", error)
        return None
    if path:
        with suppress(OSError), atomically(path) as partial:
            partial.write_bytes(graph)
    return session


def _place(module: nn.Module, example: Tensor, int8: bool) -> Path:
    digest = weights_digest(module.state_dict(), module, example.shape, int8, torch.__version__)
    return user_cache_path("yolo_teach", appauthor=False) / "onnx" / f"{digest}.onnx"


def _in_8_bits(graph: bytes) -> bytes:
    """Weights get 7 of the bits, since on many CPUs a full product would overflow."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load_from_string(graph)
    level = logging.root.manager.disable
    first = [node.name for node in model.graph.node if "/blocks.0/" in node.name]  # its inputs have wild outliers
    settings = {"op_types_to_quantize": ["MatMul"], "per_channel": True, "reduce_range": True}
    with tempfile.TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)  # it gives advice on the root logger
        try:
            quantize_dynamic(model, Path(folder, "8.onnx"), nodes_to_exclude=first, **settings)
        finally:
            logging.disable(level)
        return Path(folder, "8.onnx").read_bytes()
