"""What an install takes on disk."""

from argparse import Namespace
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.peers.clients import EARLIER, Bench
from benchmarks.peers.report import ratio, table

READERS = {"pypdfium2", "python-calamine", "python-docx"}
BARE = "agent, less the document readers"


def installed(bench: Bench, args: Namespace) -> None:
    sizes = {n: megabytes(program) for n, program in bench.programs.items() if n != "aichat"}
    sizes[BARE] = {name: size for name, size in sizes["agent"].items() if name not in READERS}
    samples = {name: [sum(packages.values())] for name, packages in sizes.items()}
    table("Installed size, without Python and bytecode", samples, " MB")
    if EARLIER in samples:
        ratio(samples, BARE, EARLIER, 2 / 3)
    largest = sorted(sizes["agent"].items(), key=lambda item: -item[1])[:6]
    print(f"  the largest: {', '.join(f'{name} {size:.0f}' for name, size in largest)}")


def megabytes(program: Path) -> dict[str, float]:
    """Of each package in the program's environment."""
    folders = [str(folder) for folder in program.parents[1].glob("lib/*/site-packages")]
    return {
        package.name.lower().replace("_", "-"): sum(f.size or 0 for f in package.files or ()) / 1e6
        for package in distributions(path=folders)
    }
