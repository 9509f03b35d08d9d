"""What PyInstaller cannot see for itself."""

from pathlib import Path

from PyInstaller import isolated
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files


def _ship(work_folder: str) -> tuple[str, str]:
    from ecsflock.__pyinstaller.shipping import ship

    return ship(work_folder)


hiddenimports = ["ecsflock._public"]  # imported on first use
datas = [
    isolated.call(_ship, str(Path(CONF["workpath"], "ecsflock-kernels"))),
    *collect_data_files("ecsflock.scenarios", includes=["*.toml"]),
]
