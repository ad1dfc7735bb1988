"""Muon (Jordan and others, 2024): an optimiser that trains our heads in about half the steps that AdamW needs.

A matrix's gradient is dominated by a few directions. Muon evens them out, so that each step also moves the matrix
along the faint ones. Everything else, such as biases, gets Adam's step.
"""

from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from timm.optim import muon

from ..system.devices import has_bf16


class Muon(muon.Muon):
    """timm's, but in bf16 only where the hardware has it. Elsewhere that is over ten times slower than fp32."""

    def __init__(self, groups: list[dict[str, Any]], lr: float) -> None:
        super().__init__(
            groups, lr, momentum=0.9, nesterov=True, ns_steps=4, ns_coefficients="original", betas=(0.9, 0.99), eps=1e-8
        )

    def step(self, closure: Any = None) -> Any:
        device = self.param_groups[0]["params"][0].device
        dtype = torch.bfloat16 if has_bf16(device) else torch.float32
        in_that_dtype = partial(muon.zeropower_via_newtonschulz, dtype=dtype)  # timm has no setting for it
        with patch.object(muon, "zeropower_via_newtonschulz", in_that_dtype):
            return super().step(closure)
