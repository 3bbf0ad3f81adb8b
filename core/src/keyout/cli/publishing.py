"""Commands for publishing."""

import typer

app = typer.Typer()
