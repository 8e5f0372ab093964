"""Taking samples in turn, and printing them."""

import os
import platform
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

T = TypeVar("T")
Samples = dict[str, list[float]]


def hardware() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = name[1] if name else platform.machine()
    return (
        f"{processor}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}, "
        f"Python {platform.python_version()}. Figures are medians, with their range."
    )


def interleave(
    names: Iterable[str], measure: Callable[[str], T], repeats: int, *, warm_up: bool = True
) -> dict[str, list[T]]:
    """Each round measures every name once, starting at a different one."""
    names = list(names)
    for name in names if warm_up else ():
        measure(name)
    samples = {name: [] for name in names}
    for number in range(repeats):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(measure(name))
    return samples


def pick(samples: dict[str, list[Any]], field: str) -> Samples:
    return {name: [getattr(usage, field) for usage in usages] for name, usages in samples.items()}


def table(title: str, samples: Samples, unit: str) -> None:
    print(f"\n{title}")
    for name, values in samples.items():
        print(f"  {name:<52}{_spread(values, unit)}", flush=True)


def ratio(samples: Samples, top: str, bottom: str, limit: float) -> None:
    """Of the samples from the same round, which shared the machine's state."""
    ratios = [a / b for a, b in zip(samples[top], samples[bottom], strict=True)]
    verdict(f"{top} / {bottom}", ratios, limit, "x")


def verdict(label: str, values: list[float], limit: float, unit: str) -> None:
    outcome = "met" if median(values) <= limit else "MISSED"
    print(
        f"  {label:<52}{_spread(values, unit)}   at most {limit:.3g}{unit}: {outcome}", flush=True
    )


def _spread(values: list[float], unit: str) -> str:
    if len(values) == 1:
        return f"{values[0]:.3g}{unit}"
    return f"{median(values):.3g}{unit} ({min(values):.3g} to {max(values):.3g}, n={len(values)})"
