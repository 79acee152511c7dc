"""Quick checks of the container files. `python -m benchmarks.image` replays them in full."""

import re
import tomllib

import pytest
import typer
import yaml

from mallows_service.cli import app
from mallows_service.settings import Settings
from tests.helpers.deployment import ROOT, compose_config, find_compose, instructions

SECRETS = ("POSTGRES_PASSWORD", "MALLOWS_ADMIN_KEY", "MALLOWS_API_KEY")
COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def test_the_build_gets_all_that_the_wheel_needs_and_nothing_else():
    copies = (text.split() for verb, text in instructions() if verb == "COPY")
    copied = {name for words in copies if not words[0].startswith("--") for name in words[:-1]}
    assert copied == set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert all((ROOT / name).exists() for name in copied)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert {package.split("/")[0] for package in packages} <= copied


def test_nothing_runs_as_root_or_is_published_beyond_loopback():
    assert int(dict(instructions())["USER"].split(":")[0]) > 0
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert published == {"api": ["127.0.0.1:${API_PORT:-8000}:8000"]}
    assert not re.search(rf"\$\{{({'|'.join(SECRETS)})(?!:\?)", COMPOSE), "a secret has a default"


@pytest.mark.parametrize("name", ["api", "worker"])
def test_a_service_uses_real_flags_and_settings(name):
    words = [re.sub(r"\$\{\w+:-(.*)\}", r"\1", str(word)) for word in SERVICES[name]["command"]]
    typer.main.get_command(app).commands[words[1]].make_context(words[1], words[2:])
    known = {f"MALLOWS_{field.upper()}" for field in Settings.model_fields}
    assert set(SERVICES[name]["environment"]) <= known | {"PGPASSWORD"}


@pytest.mark.skipif(not find_compose(), reason="Docker Compose is not installed")
def test_compose_accepts_the_file_but_only_with_every_secret():
    given = dict.fromkeys(SECRETS, "a p@ss/word")
    assert compose_config(given).keys() == SERVICES.keys()
    for secret in SECRETS:
        with pytest.raises(ValueError, match=f"set {secret}"):
            compose_config(given | {secret: ""})
