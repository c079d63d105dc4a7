"""Check that installing the project would compile nothing, on each platform and Python version.

It resolves the required dependencies as an installer would, and looks for a wheel of each chosen
version. It needs uv and Python 3.11 or later, and installs nothing.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import tomllib

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHON_VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
PLATFORMS = {
    "Linux, x86-64": "x86_64-manylinux_2_28",
    "Linux, ARM": "aarch64-manylinux_2_28",
    "macOS, Apple silicon": "aarch64-apple-darwin",
    "macOS, Intel": "x86_64-apple-darwin",
    "Windows, x86-64": "x86_64-pc-windows-msvc",
}


def known_gaps(platform: str, python_version: str) -> set[str]:
    """The packages that have no wheel and cannot be left out. The README names them."""
    if platform == "Linux, ARM":
        return {"pytrec-eval-terrier"}  # PyTerrier and ir_measures both require it.
    if platform == "macOS, Intel" and python_version == "3.14":
        return {"llvmlite", "numba"}
    return set()


def packages_without_wheels(platform: str, python_version: str) -> set[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", PYPROJECT]
    target = ["--python-platform", PLATFORMS[platform], "--python-version", python_version]
    # The lock file lists only the wheels that suit the target.
    lock = subprocess.check_output([*command, *target, "--format", "pylock.toml"], text=True)
    packages = tomllib.loads(lock)["packages"]
    return {package["name"] for package in packages if not package.get("wheels")}


def main() -> None:
    targets = list(product(PLATFORMS, PYTHON_VERSIONS))
    with ThreadPoolExecutor(len(PLATFORMS)) as threads:
        resolutions = [threads.submit(packages_without_wheels, *target) for target in targets]

    unexpected = set()
    for (platform, python_version), resolution in zip(targets, resolutions, strict=True):
        lacking = resolution.result()
        verdict = f"no wheel for {', '.join(sorted(lacking))}" if lacking else "all wheels"
        print(f"{platform}, Python {python_version}: {verdict}")
        unexpected |= lacking - known_gaps(platform, python_version)
    if unexpected:
        sys.exit(f"These would have to be compiled: {', '.join(sorted(unexpected))}")


if __name__ == "__main__":
    main()
