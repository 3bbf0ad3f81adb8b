"""Identifying by questions: always the character most worth observing, until the answer is clear."""

import typer

from ..errors import KeyoutError
from ..identifier import Identifier
from ..records import CLEAR
from ..schema import WRITTEN
from ..verbs.identifying import identify
from .show import percent, show, show_note


def ask(identifier: Identifier) -> dict[str, str]:
    """The characters that the user gave."""
    schema, given, passed = identifier.schema, dict[str, str](), set[str]()
    show("Answer as you would write it. Press Enter to skip a character, or type 'done' to stop.")
    record = identify(identifier, given)[0]
    while True:
        useful = schema.names(*WRITTEN) if record["next"] is None else record["next"]
        name = next((name for name in useful if name not in {*passed, *given, *(record["read_as"] or ())}), None)
        if name is None:
            return given
        character = schema.characters[name]
        hint = ", ".join(character.states) or character.unit
        hint = "; ".join(filter(None, [character.help, hint]))
        try:
            answer = typer.prompt(schema.label(name) + (f" ({hint})" if hint else ""), default="", show_default=False)
        except typer.Abort:
            return given
        if answer.strip().lower() == "done":
            return given
        if not answer.strip():
            passed.add(name)
            continue
        try:
            tried = identify(identifier, given | {name: answer})[0]
        except KeyoutError as error:
            show_note(str(error), "red")
            continue
        if (tried["reason"] or "").startswith(f"too novel: {name} ") and not typer.confirm(
            f"{tried['reason']}. Keep it?"
        ):
            continue
        given[name], record = answer, tried
        if record["verdict"] and record["candidates"][0]["probability"] >= CLEAR:
            return given
        if leaders := [
            f"{one['taxon']} {percent(one['probability'], exact=False)}" for one in record["candidates"][:3]
        ]:
            show(f"  so far: {', '.join(leaders)}", "dim")
