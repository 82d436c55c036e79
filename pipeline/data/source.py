"""What a document needs of the CAS file that it was read from, which `cas/` implements."""

from typing import TYPE_CHECKING, Any, Protocol

from .masking import Replacements
from .table import Table

if TYPE_CHECKING:
    from .document import Document


class Source(Protocol):
    """The view of a CAS file that a document was read from."""

    name: str
    has_text: bool
    cas: Any
    replaced: set[str]

    def load(self, type_name: str) -> None:
        """Loads the file's structures of this type and its subtypes into the document's tables."""

    def attach(self, table: Table) -> None:
        """Links a table's rows to the file's annotations, such as DKPro's POS, that hold their
        features.
        """

    def check_replaceable(self, words: Replacements) -> None:
        """Raises an error if the file has one of these words where it cannot be replaced."""

    def view(self, name: str) -> "Document":
        """Returns the view of this name of the same CAS."""

    def view_names(self) -> list[str]:
        """Returns the names of all views of the CAS."""

    def zone_types(self) -> list[str]:
        """Returns the types, such as paragraphs, whose edges no token or sentence crosses."""

    def header_types(self) -> set[str]:
        """Returns the types that hold the document's metadata, and so are no layers."""
