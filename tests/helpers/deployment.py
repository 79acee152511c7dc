"""Reading the Dockerfile and the compose file."""

import json
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def instructions():
    """The Dockerfile's (verb, text) pairs."""
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [tuple(line.split(maxsplit=1)) for line in lines if line and not line.startswith("#")]


def find_compose():
    """The command of Docker Compose, which checks a file with no engine; None if there is none."""
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version"], capture_output=True, text=True)
            if version.stdout.startswith("Docker Compose"):  # and not the retired version 1
                return command
    return None


def compose_config(variables):
    """Every service as Compose itself understands it. Raises if it finds the file invalid."""
    options = ["--env-file", os.devnull, "--profile", "dask", "config", "--format", "json"]
    outside = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    run = subprocess.run(
        [*find_compose(), *options], cwd=ROOT, env=outside | variables, capture_output=True
    )
    if run.returncode:
        raise ValueError(run.stderr.decode())
    return json.loads(run.stdout)["services"]
