"""The framework: documents, the annotator contract, descriptors, formats and corpus runs."""

from .annotator import Annotator, Context
from .data.annotation import Annotation, Structure
from .data.document import Document
from .data.layer import Layer
from .engine import Pipeline
from .errors import CaslineError
from .formats.cassis_bridge import CassisAnnotator
from .model import Model

__all__ = [
    "Annotation",
    "Annotator",
    "CaslineError",
    "CassisAnnotator",
    "Context",
    "Document",
    "Layer",
    "Model",
    "Pipeline",
    "Structure",
]
