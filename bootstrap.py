#!/usr/bin/env python3
"""Sets Graph Inspector up in `.venv`, with nothing but Python and pip to start from.

python3 bootstrap.py          set up, and open an example with the batch pass run
python3 bootstrap.py test     set up, and run the tests; further arguments go to pytest
python3 bootstrap.py dev      set up, with the linters too, and run nothing
python3 bootstrap.py oldest   as `test`, in `.venv-oldest`, with each dependency at its lower bound
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BIN = Path("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
OLDEST_PYTHON = (3, 11, 5)
EXTRAS = {"example": "", "test": "[test]", "dev": "[test,lint]", "oldest": "[test]"}


def missing_qt_packages() -> list[str]:
    """Those of Qt's system libraries that a Debian or Ubuntu machine lacks."""
    if not (shutil.which("dpkg-query") and shutil.which("apt-get")):
        return []
    listing = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]
    lines = subprocess.run(listing, capture_output=True, text=True, check=False).stdout.splitlines()
    # Recent releases add `t64` to the names of some libraries.
    present = {
        line.split()[1].removesuffix("t64") for line in lines if line.startswith("installed")
    }
    wanted = (ROOT / "resources" / "qt-packages.txt").read_text().split()
    return [package for package in wanted if package not in present]


def install_qt_packages() -> None:
    """A failure is not fatal: the commands that draw nothing work without these."""
    if not (missing := missing_qt_packages()):
        return
    print(f"Installing Qt's system libraries: {' '.join(missing)}", flush=True)
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if shutil.which(apt[0]):
        subprocess.run([*apt, "update"], check=False)
        install = [*apt, "install", "--yes", "--no-install-recommends", *missing]
        if subprocess.run(install, stdout=subprocess.DEVNULL, check=False).returncode == 0:
            return
    print(f"Could not install them. As root, run: apt-get install {' '.join(missing)}", flush=True)


def lower_bounds() -> list[str]:
    """Each `name>=version` of pyproject.toml, as `name==version`."""
    import tomllib  # An older Python lacks it, and must get as far as `main`.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    return [each.replace(">=", "==") for group in groups for each in group if ">=" in each]


def install_project(venv: Path, extras: str, constraints: list[str]) -> None:
    """Does nothing if the same requirements were installed before."""
    requirements = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = venv / f"installed{extras}"
    enough = (stamp, venv / f"installed{EXTRAS['dev']}")
    if any(each.exists() and each.read_text() == requirements for each in enough):
        return
    print(f"Installing Graph Inspector into {venv}", flush=True)
    create = [sys.executable, "-m", "venv", str(venv)]
    pip = [str(venv / PYTHON), "-m", "pip"]
    if not succeeds([*pip, "--version"]) and not succeeds(create):
        # Debian's Python cannot give an environment a pip of its own without `python3-venv`.
        subprocess.run([*create, "--without-pip"], check=True)
        pip = [sys.executable, "-m", "pip", "--python", str(venv / PYTHON)]
    (pins := venv / "constraints.txt").write_text("\n".join(constraints))
    install = ["install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}"]
    subprocess.run([*pip, *install, "--constraint", str(pins)], cwd=ROOT, check=True)
    stamp.write_text(requirements)


def succeeds(command: list[str]) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def main(task: str = "example", *arguments: str) -> int | str | None:
    if task not in EXTRAS:
        return __doc__
    if sys.version_info < OLDEST_PYTHON:
        return f"Graph Inspector needs Python 3.11.5 or later, not {sys.version.split()[0]}."
    install_qt_packages()
    venv = ROOT / (".venv-oldest" if task == "oldest" else ".venv")
    python = str(venv / PYTHON)
    try:
        install_project(venv, EXTRAS[task], lower_bounds() if task == "oldest" else [])
    except subprocess.CalledProcessError as error:
        return f"Setting up failed, for the reason above, at: {' '.join(error.cmd)}"
    if task == "example":
        print(f"The command is {venv / BIN / 'graph-inspector'}\n", flush=True)
        return subprocess.call([python, "-m", "inspector", "example", *arguments])
    if task in ("test", "oldest"):
        return subprocess.call([python, "-m", "pytest", "-n", "auto", *arguments], cwd=ROOT)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
