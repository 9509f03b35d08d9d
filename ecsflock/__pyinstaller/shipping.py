"""Compiling every kernel for the CPUs that players have, so that a frozen game never compiles."""

import os
import platform
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from ecsflock.engine.compiled import cache as kernel_cache
from ecsflock.engine.compiled import compile_kernels, kernels_for


def ship(work_folder: str) -> tuple[str, str]:
    """Returns the folder that it has filled, and that folder's place in the game."""
    folder = Path(work_folder, "shipped")
    is_x86 = platform.machine().lower() in ("amd64", "x86_64")
    for cpu in (cpu for cpu in kernel_cache.SHIPPED_CPUS if is_x86 or not cpu.startswith("x86")):
        # numba reads these once, so each CPU needs a process.
        settings = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": work_folder}
        subprocess.run([sys.executable, "-m", __name__, folder, cpu], env=os.environ | settings, check=True)
    package = Path(*kernel_cache.__name__.split(".")).parent
    return str(folder), str(package / kernel_cache.SHIPPED.name)


def _write_kernels(folder: Path, cpu: str) -> None:
    import_module("ecsflock._public")  # which defines them all
    for dims in (2, 3):
        compile_kernels(dims)
        for kernel in kernels_for(dims):
            file = kernel_cache.shipped_file(folder, cpu, kernel.name, dims)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(next(filter(None, kernel_cache.read(kernel.key(dims))), None) or kernel.compile(dims))


if __name__ == "__main__":
    _write_kernels(Path(sys.argv[1]), sys.argv[2])
