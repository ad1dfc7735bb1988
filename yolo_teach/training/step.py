"""One update of the weights: forward, loss, backward, step."""

from typing import Literal

import torch
from torch import Tensor, nn

from .batches import Batch
from .tasks import Task
from .team import Team

Precision = Literal["auto", "fp32", "fp16", "bf16"]


class Stepper:
    def __init__(self, task: Task, team: Team, micro_batch: int, precision: Precision) -> None:
        self.task, self.team, self.micro_batch = task, team, micro_batch
        self.body, self.device = task.model.network.body, task.model.network.device
        self.dtype = choose_dtype(precision, self.device)
        self.optimizer = task.recipe.make_optimizer(self.body)
        # Small gradients vanish in fp16, so there the loss is scaled up, and the gradients down again.
        self.scaler = torch.GradScaler(self.device.type, enabled=self.dtype == torch.float16)

    def forward(self, *inputs: Tensor) -> Tensor:
        """The network may run in half precision. Its output, and so the loss, never does."""
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            return self.body(*inputs).float()

    def step(self, batch: Batch, batch_size: int, rate: float) -> dict[str, float]:
        """Train on this process's share of a batch, and return the whole batch's loss terms."""
        self.optimizer.zero_grad()
        losses = []
        # Gradients add up, so a batch that is too large for memory goes through in parts.
        for inputs, targets in zip(*(each.split(self.micro_batch) for each in batch[:2]), strict=True):
            terms = self.task.loss(self.forward, inputs, targets)
            loss = torch.stack(list(terms.values())) * len(inputs) / batch_size
            self.scaler.scale(loss.sum()).backward()
            losses.append(loss.detach())
        loss = self.team.add_up(torch.stack(losses).sum(dim=0))
        if not loss.isfinite().all():
            raise FloatingPointError

        for parameter in self.body.parameters():
            if parameter.grad is not None:
                self.team.add_up(parameter.grad)
        if self.task.recipe.max_gradient_norm:
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self.body.parameters(), self.task.recipe.max_gradient_norm)
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["pace"]
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return dict(zip(terms, loss.tolist(), strict=True))


def choose_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """By default, bf16 where the hardware has it. Otherwise fp16 on CUDA, as on Colab's T4, and fp32 elsewhere."""
    if precision == "auto" and device.type == "cuda":
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    elif precision == "auto" and device.type == "cpu":
        precision = "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32"
    return {"auto": torch.float32, "fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}[precision]
