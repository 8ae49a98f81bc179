"""Choose the device and precision, and measure how fast they are."""

import ctypes
import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Literal

import torch

from reqclass.errors import UserError

Device = Literal["cpu", "cuda", "mps"]
Precision = Literal["fp32", "bf16"]

_FLOPS_OF_A_NODES_GPU = 1e13  # a guess, where it cannot be measured


@dataclass(frozen=True)
class Hardware:
    device: Device = "cpu"
    precision: Precision = "fp32"

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bf16")


def choose_hardware(
    device: Device | Literal["auto"] = "auto", precision: Precision | Literal["auto"] = "auto"
) -> Hardware:
    present = _present()
    if device == "auto":
        device = next(name for name, found in present.items() if found)
    elif not present[device]:
        raise UserError(f"device={device}: PyTorch finds no such device on this machine.")
    if precision == "auto":
        precision = "bf16" if _has_native_bf16(device) else "fp32"
    return Hardware(device, precision)


def node_hardware(
    given: Device, device: Device | Literal["auto"], precision: Precision | Literal["auto"]
) -> Hardware:
    """For jobs that a launcher gives that device. This machine decides, so that all nodes compute alike."""
    if device not in ("auto", "cpu", given):
        raise UserError(
            f"device={device}, but the launcher gives the jobs no such GPU. See docs/clusters.md."
        )
    device = given if device == "auto" else device
    if _present()[device]:
        return choose_hardware(device, precision)
    return Hardware(device, "bf16" if precision == "auto" else precision)


def _present() -> dict[Device, bool]:
    return {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}


def _has_native_bf16(device: Device) -> bool:
    """Emulated bf16 is several times slower than fp32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


@contextmanager
def repeatably(device: Device) -> Iterator[None]:
    """Some CUDA gradients vary by default. The switch is global and slows torchmetrics, so it is set back."""
    before = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(before or device == "cuda")
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(before)


@cache
def prepare(hardware: Hardware) -> None:
    """Set this process up for the hardware. Call it before the first tensor goes there."""
    if hardware.device == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only with this
    elif hardware.device == "cpu" and platform.libc_ver()[0] == "glibc":
        # By default glibc hands big blocks back to the kernel, and every step faults them in again.
        m_trim_threshold, m_mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(m_mmap_threshold, 32 * 2**20)
        libc.mallopt(m_trim_threshold, 2**31 - 1)


@cache
def flops_per_second(hardware: Hardware) -> float:
    """The speed of a matrix product the size of those in a BERT step."""
    if not _present()[hardware.device]:
        return _FLOPS_OF_A_NODES_GPU
    prepare(hardware)
    rows, weights = (
        torch.ones(384, 768, device=hardware.device),
        torch.ones(768, 3072, device=hardware.device),
    )
    seconds: list[float] = []
    with hardware.autocast():
        while len(seconds) < 15 and sum(seconds[1:]) < 1:  # emulated bf16 takes seconds for each
            start = time.perf_counter()
            (rows @ weights)[0, 0].item()  # reading a value waits for the device
            seconds.append(time.perf_counter() - start)
    return 2 * len(rows) * weights.numel() / sorted(seconds)[len(seconds) // 2]
