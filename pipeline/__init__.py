"""The framework: documents, the annotator contract, descriptors, formats and corpus runs."""

from .annotator import Annotator, Context
from .cassis_bridge import CassisAnnotator
from .document import Document
from .engine import Pipeline
from .errors import CaslineError
from .layer import Annotation, Layer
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
]
