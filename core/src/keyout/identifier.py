"""A fitted recipe with all that it needs to name new specimens."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import archive
from .batches import batches_of
from .components import Context, Loader
from .errors import KeyoutError
from .recipe import Recipe
from .records import records
from .schema import Schema
from .specimens import Specimens


@dataclass
class Identifier:
    about: dict[str, Any]  # the study, recipe, taxa, data, scores, citation and licence
    schema: Schema
    lineage: dict[str, dict[str, str]]
    loader: Loader
    recipe: Recipe
    notes: list[str] = field(default_factory=list)  # from reading the training data; not saved

    def contents(self) -> dict[str, Any]:
        """What its file holds."""
        parts = {name: getattr(self, name) for name in ("about", "lineage", "loader", "recipe")}
        return parts | {"schema": self.schema.model_dump(exclude_defaults=True)}

    @staticmethod
    def from_contents(contents: dict[str, Any]) -> "Identifier":
        parts: dict[str, Any] = contents | {"schema": Schema.model_validate(contents["schema"])}
        return Identifier(**parts)

    def save(self, path: str | Path) -> None:
        archive.write(Path(path), self.contents())

    @staticmethod
    def load(path: str | Path) -> "Identifier":
        contents = archive.read(Path(path))
        try:
            return Identifier.from_contents(contents)
        except (KeyError, TypeError, ValueError) as error:
            raise KeyoutError(f"{path} is not a complete identifier. Get a fresh copy.") from error

    def simulate(self, count: int, seed: int = 0) -> Specimens:
        """Made-up specimens of its taxa, labelled as simulated, if its recipe describes them (`profiles` does)."""
        for component in self.recipe.components():
            if hasattr(component, "simulate"):
                specimens: Specimens = component.simulate(self.schema, count, seed)
                return specimens.add(
                    {rank: list(map(above.get, specimens.labels)) for rank, above in self.lineage.items()}
                )
        raise KeyoutError("This identifier's recipe cannot simulate specimens.")

    def determine(
        self, specimens: Specimens, context: Context, top: int = 5, explain: bool = False
    ) -> Iterator[dict[str, Any]]:
        """A determination for each specimen, in order, as `identify --json` prints it."""
        if self.recipe.model is None:
            raise KeyoutError("This identifier finds parts but names no taxa: its recipe has no model.")
        for batch in batches_of(specimens):
            encoded, answers = self.recipe.determine(batch, context)
            simulated = specimens.simulated or self.about["simulated"]
            for row, record in enumerate(records(batch["id"], answers, self.lineage, top, simulated)):
                if explain and not record["error"]:
                    one = slice(row, row + 1)
                    record["read_as"] = batch.read_as(row)
                    record |= self.recipe.model.explain(encoded.take(one), answers.take(one), context)
                yield record
