import json
import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from keyout.cli.app import app

# On one thread the small networks train alike on every machine, and do not stall when it is busy.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("keyout", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("keyout")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KEYOUT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def reference_data():
    if not os.environ.get("KEYOUT_DATA"):
        pytest.skip("KEYOUT_DATA does not name the folder of reference data")
    return Path(os.environ["KEYOUT_DATA"])


@pytest.fixture(scope="session")
def cli():
    """Run a command in process and check its exit status. With --json, the result has the parsed output as `json`."""

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        if "--json" in arguments and status < 2:
            result.json = json.loads(result.stdout)
        return result

    return run
