"""Chooses where PyTorch runs, and at what precision."""

from collections.abc import Callable

import torch

from imgml.errors import ImgmlError


def pick_device(name: str) -> torch.device:
    """`auto` is the first of CUDA, Apple's GPU and the CPU that this machine has."""
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        return torch.device(next(kind for kind, is_present in present.items() if is_present()))
    kind, _, number = name.partition(":")
    if kind not in present or (number and not number.isdecimal()):
        raise ImgmlError(f"unknown device '{name}'. Choose from 'auto', 'cpu', 'cuda', 'cuda:N' and 'mps'.")
    if not present[kind]() or (kind == "cuda" and int(number or 0) >= torch.cuda.device_count()):
        raise ImgmlError(f"PyTorch finds no '{name}' device on this machine. Use --device cpu.")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
