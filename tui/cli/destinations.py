"""Refuse, before the work starts, a file that cannot or must not be written."""

import os
from pathlib import Path

from qtui.engine.errors import InputError


def check_output(path: Path | None, *inputs: object) -> None:
    if path is None:
        return
    if path.is_dir() or not path.resolve().parent.is_dir():
        problem = "that is a folder" if path.is_dir() else "there is no such folder"
        raise InputError(f"{path}: cannot write it, since {problem}")
    if (path.is_file() or not path.exists()) and not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"{path}: cannot write it, since its folder is read-only")
    if path.exists() and any(Path(str(i)).exists() and path.samefile(str(i)) for i in inputs):
        raise InputError(f"{path}: that is one of the inputs. Choose another name")


def check_export(path: Path | None, *inputs: object) -> None:
    """The same for --export-q."""
    check_output(path, *inputs)
    if path and path.suffix.lower() not in (".npy", ".csv"):
        raise InputError(f"--export-q {path}: end the name with .npy or .csv")
