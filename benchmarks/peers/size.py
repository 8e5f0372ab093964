"""What an install takes on disk."""

from argparse import Namespace
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.peers.clients import Bench
from benchmarks.peers.report import table, verdict


def installed(bench: Bench, args: Namespace) -> None:
    sizes = {n: megabytes(program) for n, program in bench.programs.items() if n != "aichat"}
    samples = {name: [sum(packages.values())] for name, packages in sizes.items()}
    table("Installed size, without Python and bytecode", samples, " MB")
    verdict("agent", samples["agent"], 120, " MB")
    largest = sorted(sizes["agent"].items(), key=lambda item: -item[1])[:6]
    print(f"  the largest: {', '.join(f'{name} {size:.0f}' for name, size in largest)}")


def megabytes(program: Path) -> dict[str, float]:
    """Of each package in the program's environment."""
    folders = [str(folder) for folder in program.parents[1].glob("lib/*/site-packages")]
    return {
        package.name.lower().replace("_", "-"): sum(f.size or 0 for f in package.files or ()) / 1e6
        for package in distributions(path=folders)
    }
