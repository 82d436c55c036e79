"""Copying chosen layers of one document into another."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from .annotation import Structure
from .column import Column
from .layer import Layer
from .table import TYPE, Table

if TYPE_CHECKING:
    from .document import Document


def _chosen(layer: Layer, features: Collection[str] | None) -> list[str]:
    """Returns the layer's features that are among `features`; for None, all of them."""
    return [name for name in layer.features if features is None or name in features]


def scalar_table(name: str, layer: Layer, features: Collection[str] | None) -> Table:
    """Returns a new table with a layer's offsets, its types and these of its scalar features."""
    columns = {feature: layer.any_column(feature) for feature in (*_chosen(layer, features), TYPE)}
    scalars = {
        feature: column
        for feature, column in columns.items()
        if isinstance(column, Column) and column.is_set().any()
    }
    return Table(name, layer.begin, layer.end, dict(scalars))


def copy_references(
    layers: Mapping[str, Layer], copy: "Document", features: Collection[str] | None
) -> None:
    """Gives the copies of these layers their references and arrays, among these features.

    A reference to an annotation that was not copied becomes unset.
    """
    columns = [
        (name, feature, column)
        for name in copy.tables
        for feature in _chosen(layers[name], features)
        if not isinstance(column := layers[name].any_column(feature), Column)
    ]
    copies: dict[Structure, Structure] = {}
    for name in copy.tables if columns else ():
        copies.update(zip(layers[name], copy.select(name)))

    def copied(value: Any) -> Any:
        if isinstance(value, list):
            return [item for item in map(copied, value) if item is not None]
        return copies.get(value) if isinstance(value, Structure) else value

    for name, feature, column in columns:  # unlike `Layer.values`, it has a root as its own head
        copy.select(name).put(feature, list(map(copied, column.values())))
