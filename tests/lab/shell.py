"""Where the lab keeps things, and how it runs commands."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]
CACHE = CHECKOUT / ".cache"
STATE = Path("/run/lab")  # on the sandbox's own /run, so it ends with the sandbox


class LabError(Exception):
    """The lab cannot do what was asked."""


def run(*command: object, check: bool = True, **options: Any) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    if check and done.returncode:
        raise LabError(f"{' '.join(words)} ended with {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done


def spawn(name: str, *command: object, **options: Any) -> subprocess.Popen[bytes]:
    """Start a daemon that logs to STATE/log. It lives until it is stopped or the sandbox ends."""
    with (STATE / "log" / f"{name}.log").open("ab") as log:
        words = [str(word) for word in command]
        return subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **options
        )


def wait_for(what: str, condition: Callable[[], object], seconds: float = 120) -> None:
    deadline, pause = time.monotonic() + seconds, 0.1
    while not condition():
        if time.monotonic() > deadline:
            logs = sorted((STATE / "log").iterdir(), key=lambda log: log.stat().st_mtime)[-3:]
            tails = "".join(f"\n--- {log.name}\n{log.read_text(errors='replace')[-1500:]}" for log in logs)
            raise LabError(f"waited {seconds} s for {what}{tails}")
        time.sleep(pause)
        pause = min(pause * 1.3, 0.5)  # most conditions start a process


def overlay(image: Path, name: str) -> Path:
    """Mount a disposable copy of an image and return its root."""
    top = STATE / "roots" / name
    for part in ("upper", "work", "root"):
        (top / part).mkdir(parents=True)
    layers = f"lowerdir={image},upperdir={top / 'upper'},workdir={top / 'work'}"
    run("mount", "-t", "overlay", "overlay", "-o", layers, top / "root")
    return top / "root"


def shared_root(image: Path, name: str) -> Path:
    """Return a root for `chroot` that shares the sandbox's devices, processes and /run."""
    root = STATE / "roots" / name / "root"
    if not root.exists():
        overlay(image, name)
        for folder in ("dev", "proc", "sys", "run"):
            run("mount", "--bind", f"/{folder}", root / folder)
        run("mount", "--types=tmpfs", "tmpfs", root / "dev/shm")  # or what a killed program leaves outlives the sandbox
    return root


def path_in(variable: str) -> Path | None:
    """Return the file that an environment variable names. Molecule is typed at the top of the checkout."""
    path = CHECKOUT / os.path.expanduser(os.environ[variable]) if os.environ.get(variable) else None
    if path and not path.exists():
        raise LabError(f"{variable} names {path}, which does not exist")
    return path
