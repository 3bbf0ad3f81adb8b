"""Commands for sharing."""

import typer

app = typer.Typer()
