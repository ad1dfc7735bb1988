"""One update of the weights: forward pass, loss, backward pass, step.

Accelerate does the plumbing: mixed precision, and the averaging of gradients over several processes.
"""

import logging
from contextlib import nullcontext
from typing import Literal

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState
from torch import Tensor, nn

from ..errors import InputError
from ..system.devices import has_bf16
from .batches import Batch
from .tasks import Task

log = logging.getLogger(__name__)
Precision = Literal["auto", "fp32", "fp16", "bf16"]


class _Wrapper(nn.Module):
    """Accelerate changes the module that it prepares, so it gets this one, and the user's stays as it is."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.body(*inputs)


class Stepper:
    def __init__(self, task: Task, accelerator: Accelerator, micro_batch: int) -> None:
        self.task = task
        self.accelerator = accelerator
        self.micro_batch = micro_batch
        self.body = task.model.network.body
        self.network, self.optimizer = accelerator.prepare(_Wrapper(self.body), task.recipe.make_optimizer(self.body))

    def step(self, batch: Batch, batch_size: int, rate: float) -> dict[str, float]:
        """Train on this process's part of a batch, and return the whole batch's loss terms."""
        accelerator = self.accelerator
        self.optimizer.zero_grad()
        # Gradients add up, so a batch that is too large for memory goes through in parts.
        parts = list(zip(batch.inputs.split(self.micro_batch), batch.targets.split(self.micro_batch), strict=True))
        losses = []
        for number, (inputs, targets) in enumerate(parts, start=1):
            with nullcontext() if number == len(parts) else accelerator.no_sync(self.network):
                terms = self.task.loss(self.network, inputs, targets)
                weight = accelerator.num_processes * len(inputs) / batch_size
                loss = weight * torch.stack(list(terms.values()))
                accelerator.backward(loss.sum())
            losses.append(loss.detach())
        loss = accelerator.reduce(torch.stack(losses).sum(dim=0), "mean")
        if not loss.isfinite().all():
            raise FloatingPointError

        if self.task.recipe.max_gradient_norm:
            accelerator.clip_grad_norm_(self.body.parameters(), self.task.recipe.max_gradient_norm)
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["pace"]
        self.optimizer.step()
        return dict(zip(terms, loss.tolist(), strict=True))

    @torch.no_grad()
    def predict(self, inputs: Tensor) -> Tensor:
        output = self.body.eval()(inputs).cpu()
        if not output.square().isfinite().all():
            raise FloatingPointError
        return output


def make_accelerator(device: torch.device, precision: Precision) -> Accelerator:
    # Accelerate fixes its settings once for a whole process, but a notebook trains many times.
    AcceleratorState._reset_state(reset_partial_state=True)
    return Accelerator(
        cpu=device.type == "cpu",
        device_placement=False,
        mixed_precision=choose_precision(precision, device).replace("fp32", "no"),
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],  # some backbones have them
    )


def choose_precision(precision: Precision, device: torch.device) -> str:
    """By default, bf16 where the hardware has it. Otherwise fp16 on CUDA, as on Colab's T4, and fp32 elsewhere."""
    match precision, device.type:
        case "auto", _ if has_bf16(device):
            return "bf16"
        case "auto", "cuda":
            return "fp16"
        case "auto", _:
            return "fp32"
        case "fp16", "cpu":
            log.warning("Training in fp16 needs a GPU, so this run is in fp32.")
            return "fp32"
        case "fp32" | "fp16" | "bf16", _:
            return precision
    raise InputError(f"the precision is auto, fp32, fp16 or bf16, not {precision!r}")
