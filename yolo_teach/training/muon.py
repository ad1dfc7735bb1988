"""Muon (Jordan and others, 2024): an optimiser that trains our heads in about half the steps that AdamW needs.

A matrix's gradient is dominated by a few directions. Muon evens them out, so that each step also moves the matrix
along the faint ones. Everything else, such as biases, gets Adam's step.
"""

from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from timm.optim import muon


class Muon(muon.Muon):
    """timm's, but in fp32. It has no setting for that, and bf16 is over ten times slower where hardware lacks it."""

    def __init__(self, groups: list[dict[str, Any]], lr: float) -> None:
        super().__init__(
            groups, lr, momentum=0.9, nesterov=True, ns_steps=4, ns_coefficients="original", betas=(0.9, 0.99), eps=1e-8
        )

    def step(self, closure: Any = None) -> Any:
        in_fp32 = partial(muon.zeropower_via_newtonschulz, dtype=torch.float32)
        with patch.object(muon, "zeropower_via_newtonschulz", in_fp32):
            return super().step(closure)
