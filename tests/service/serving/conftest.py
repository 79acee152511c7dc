import pytest
from typer.testing import CliRunner

from mallows_service.cli import app


@pytest.fixture
def command(environment):
    """Runs `mallows` in this process, which spares each call the loading of the kernels."""

    def run(*arguments):
        result = CliRunner().invoke(app, [*map(str, arguments)], env=environment)
        if result.exception:
            raise result.exception
        return result.stdout

    return run
