"""Each peer gets an environment of its own, inside ours."""

import subprocess
import sys
from pathlib import Path

PYTHON = "python3.11"
"""Label Studio and MONAI Label pin releases of NumPy that have no build for ours."""
PACKAGES = {
    "label-studio": ["label-studio==1.23.2"],
    "monailabel": ["monailabel==0.8.5", "pydicom<3", "torch<2.14"],  # It fails on the latest.
    "retuve": ["retuve==1.0.0"],
}


def programs_of(name):
    folder = Path(sys.prefix, "peers", name)
    subprocess.run([PYTHON, "-m", "venv", folder], check=True)
    install = ["install", "--quiet", *PACKAGES[name]]
    subprocess.run([folder / "bin/python", "-m", "pip", *install], check=True)
    return folder / "bin"
