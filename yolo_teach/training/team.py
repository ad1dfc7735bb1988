"""The processes that train together under torchrun. Without it, a team of one, for which all this does nothing."""

import os

import torch
from torch import Tensor, nn
from torch import distributed as dist


class Team:
    def __init__(self, device: torch.device) -> None:
        self.rank, self.size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        if self.size > 1 and not dist.is_initialized():
            if device.type == "cuda":
                torch.cuda.set_device(device)
            dist.init_process_group("nccl" if device.type == "cuda" else "gloo")

    @property
    def leads(self) -> bool:
        """Whether this is the one process that scores, reports and writes files."""
        return self.rank == 0

    def add_up(self, tensor: Tensor) -> Tensor:
        """Replace the tensor, in every process, by its sum over all of them."""
        if self.size > 1:
            dist.all_reduce(tensor)
        return tensor

    def follow_leader(self, module: nn.Module) -> None:
        """Give every process the leader's weights and batch-norm statistics."""
        if self.size > 1:
            for tensor in module.state_dict().values():
                dist.broadcast(tensor, 0)
