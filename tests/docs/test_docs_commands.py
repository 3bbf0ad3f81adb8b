"""The manual's commands: those in `sh` blocks are run, and all others must at least exist."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from keyout.cli.app import app

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("plugins/*/README.md"))]
}
TUTORIAL = "docs/writing-a-plugin.md"  # which has a test of its own


def blocks(language):
    pages = ((name, text) for name, text in PAGES.items() if name != TUTORIAL)
    found = ((name, block) for name, text in pages for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", text))
    return [pytest.param(block, id=name) for name, block in found]


def words(line):
    return shlex.split(line, comments=True)[1:]


@pytest.mark.parametrize("block", blocks("sh"))
def test_shell_blocks_run(block, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in block.splitlines():
        assert cli(*words(line)).stdout


@pytest.mark.parametrize("block", blocks("python"))
def test_python_blocks_run(block, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(block, defined := {})
    assert capsys.readouterr().out or "keyout_metrics" in defined


def test_the_readme_names_a_specimen_first(cli):
    line = re.search(r"\.venv/bin/(keyout .*?) &&", PAGES["README.md"])[1]
    assert "Shortlist" in cli(*words(line)).stdout


@pytest.mark.parametrize("page", [name for name in PAGES if name != TUTORIAL])
def test_other_commands_and_their_options_exist(page):
    for line in re.findall(r"(?m)^    (keyout \w.*?)(?: {3,}.*)?$", PAGES[page]):
        command, rest = typer.main.get_command(app), words(line)
        while hasattr(command, "commands"):
            command = command.get_command(None, rest.pop(0))
            assert command, line
        known = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in rest if re.match(r"--?[a-z]", word)} <= known, line


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[page]):
        assert (ROOT / page).parent.joinpath(target).exists(), target
