"""What a writer makes of one document."""

from dataclasses import dataclass

from ..typesystem.types import TypeSystem


@dataclass
class Output:
    pieces: list[bytes | memoryview]
    """The file in order. A large one is written without ever being joined."""
    types: TypeSystem | None = None
    """What must be in the `TypeSystem.xml` beside it."""

    @property
    def data(self) -> bytes:
        return b"".join(self.pieces)
