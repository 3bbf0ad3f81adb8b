import json
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest
from PIL import Image

import keyout
from keyout import Character, KeyoutError, Schema, Specimens, long_job

SLOW_PLUGIN = """
import os, time
from pathlib import Path
from keyout import Encoder, hookimpl, read_image

class Brightness(Encoder):
    def encode(self, specimens, context):
        if log := os.environ.get("ENCODED_LOG"):
            with open(log, "a") as file:
                file.write(f"{os.getpid()} {len(specimens)}\\n")
            time.sleep(0.15)
        return specimens.add({"light": [read_image(path).pixels.mean() for path in specimens["image"]]}, "measurement")

@hookimpl
def keyout_encoders():
    return {"brightness": Brightness}
"""
MANIFEST = """
api = 1
name = "shades"
target = "taxon"
loader = "images"
recipes.default = { encoders = ["brightness"], model = "lda" }
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A folder that makes a slow image plugin look installed, with 320 images, a broken file and an identifier."""
    folder = tmp_path_factory.mktemp("lab")
    files = {
        "shades/__init__.py": "",
        "shades/plugin.py": SLOW_PLUGIN,
        "shades/study.toml": MANIFEST,
        "shades-1.dist-info/METADATA": "Name: shades\nVersion: 1",
        "shades-1.dist-info/entry_points.txt": "[keyout.plugins]\nshades = shades",
        "images/dark/broken.png": "not an image",
        "images/pale/Thumbs.db": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for number in range(320):
        Image.new("L", (8, 8), number % 256).save(
            folder / "images" / ("pale" if number % 256 > 127 else "dark") / f"{number}.png"
        )
    keyout.train(folder / "shades", folder / "images", output=folder / "shades.keyout")
    return folder


@pytest.fixture
def start(lab, tmp_path, monkeypatch):
    """Start a program that can see the plugin. Whatever is still running is ended after the test."""
    monkeypatch.setenv("PYTHONPATH", str(lab))
    monkeypatch.setenv("ENCODED_LOG", str(tmp_path / "log"))
    (tmp_path / "log").touch()
    started = []

    def start(*arguments):
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stderr=subprocess.DEVNULL))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def encoded(tmp_path):
    return [tuple(map(int, line.split())) for line in (tmp_path / "log").read_text().splitlines()]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_killed_job_resumes_with_nothing_lost_or_repeated(lab, start, tmp_path, cli, suffix):
    command, output = ["identify", lab / "shades.keyout", lab / "images", "-o"], tmp_path / f"out{suffix}"
    first = start("keyout", *command, output)
    wait_for(lambda: output.exists() and output.read_text().count("\n") > 40)
    first.kill()
    first.wait()
    with output.with_name(f"{output.name}.resume").open("a") as journal:
        journal.write('{"id": "torn')
    assert start("keyout", *command, output).wait() == 1
    assert sum(count for _, count in encoded(tmp_path)) <= 321 + 2 * 16  # the batch under way, and the broken file's
    cli(*command, tmp_path / f"whole{suffix}", status=1)
    assert output.read_text() == (tmp_path / f"whole{suffix}").read_text()
    assert output.read_text().count("broken.png") == 2  # its id and its error
    assert not list(tmp_path.glob("*.resume"))


def sizes(batch, extra):
    return ({"size": path.stat().st_size + extra} for path in batch["image"])


def test_a_journal_is_not_used_for_another_job(tmp_path):
    (tmp_path / "a").write_text("1")
    specimens = Specimens(
        pd.DataFrame({"image": [tmp_path / "a"]}), Schema(characters={"image": Character(kind="image")})
    )

    def interrupted(extra):
        with (
            pytest.raises(KeyboardInterrupt),
            long_job(sizes, {"extra": extra}, specimens, tmp_path / "out.csv") as rows,
        ):
            [row] = rows
            raise KeyboardInterrupt
        return row["size"]

    assert [interrupted(0), interrupted(10)] == [1, 11]
    (tmp_path / "a").write_text("123")
    assert interrupted(10) == 13


def test_a_cluster_gives_the_local_results_even_when_a_worker_dies(lab, study, start, tmp_path, cli, monkeypatch):
    pytest.importorskip("distributed")
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start("distributed.cli.dask_scheduler", *loopback, "--port", 0, "--scheduler-file", tmp_path / "scheduler.json")
    wait_for(lambda: (tmp_path / "scheduler.json").exists() and (tmp_path / "scheduler.json").read_text().endswith("}"))
    address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
    workers = [
        start("distributed.cli.dask_worker", address, *loopback, "--nthreads", 1, "--no-nanny") for _ in range(2)
    ]

    repeated = ["run", study, "--recipe", "lda", "--split", "repeated", "--json"]
    assert cli(*repeated, "--cluster", address).json["recipes"] == cli(*repeated).json["recipes"]

    command = ["identify", lab / "shades.keyout", lab / "images", "-o"]
    remote = start("keyout", *command, tmp_path / "remote.csv", "--cluster", address)
    wait_for(lambda: len({pid for pid, _ in encoded(tmp_path)}) == 2)
    workers[0].kill()
    assert remote.wait() == 1
    monkeypatch.delenv("ENCODED_LOG")
    cli(*command, tmp_path / "local.csv", status=1)
    assert (tmp_path / "remote.csv").read_text() == (tmp_path / "local.csv").read_text()


def test_a_cluster_that_does_not_answer(identifier, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("keyout.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(KeyoutError, match="No Dask scheduler"):
            keyout.identify(identifier, {"length": 8}, cluster=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
