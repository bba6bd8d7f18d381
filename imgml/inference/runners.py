"""Runners take a stack of views, as bytes, to probabilities."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from imgml.data.types import Floats, Pixels
from imgml.models import folder as model_folder
from imgml.privacy import onnxruntime
from imgml.tasks import Task

if TYPE_CHECKING:
    import torch

    from imgml.networks.body import Body


class Runner(Protocol):
    batch: int
    """How many images are worth running together."""

    def __call__(self, views: Pixels) -> Floats: ...


class OnnxRunner:
    """One image on each thread beats several threads on each batch, and keeps decoding overlapped."""

    batch = 1

    def __init__(self, graph: Path | bytes) -> None:
        runtime = onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # It keeps a plan for every shape that it meets.
        try:
            # By name it takes half the memory, but not every name can be passed to C++.
            source = graph if isinstance(graph, bytes) or str(graph).isascii() else graph.read_bytes()
            self._session = runtime.InferenceSession(source, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class.
            if isinstance(graph, bytes):
                raise
            raise model_folder.damaged(graph, str(error).strip().splitlines()[0]) from None
        self._input = self._session.get_inputs()[0].name
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, views: Pixels) -> Floats:
        return self._session.run(None, {self._input: views})[0]


class Chain:
    """An encoder, and then a head on its embeddings."""

    batch = 1

    def __init__(self, encoder: OnnxRunner, head: OnnxRunner) -> None:
        self._encoder, self._head = encoder, head

    def __call__(self, views: Pixels) -> Floats:
        return self._head(self._encoder(views))


class TorchRunner:
    batch = 32

    def __init__(self, network: "Body", task: Task, device: "torch.device", bfloat16: bool = False) -> None:
        from imgml.networks.body import Probabilities

        self._module = Probabilities(network, task.activation, task.calibration.get("temperature", 1)).eval()
        self._device, self._bfloat16 = device, bfloat16
        self._one_at_a_time = threading.Lock()

    @classmethod
    def load(cls, folder: Path, task: Task, device_name: str) -> "TorchRunner":
        import torch

        from imgml.models.config import Config
        from imgml.models.layers import read_config
        from imgml.networks.build import saved_network
        from imgml.networks.devices import pick_device

        device = pick_device(device_name)
        torch.backends.cudnn.allow_tf32 = False  # A check must give the same answer on every machine.
        config = Config.parse(read_config(folder / model_folder.CONFIG))
        return cls(saved_network(folder, config, task).to(device), task, device)

    def __call__(self, views: Pixels) -> Floats:
        import torch

        with self._one_at_a_time, torch.no_grad(), torch.autocast(self._device.type, torch.bfloat16, self._bfloat16):
            return self._module(torch.from_numpy(views).to(self._device)).cpu().numpy()
