"""The protocol of DUUI, the Docker Unified UIMA Interface, in its exchange of XMI without Lua.

DUUI decodes what it receives in the JVM's default charset, so every answer is ASCII.
"""

import json
import logging
import re
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from ...pipeline import CaslineError, Document, Pipeline
from ...pipeline.cas.xmi_writer import write_xmi
from ...pipeline.formats.base import Input, ReadOptions
from ...pipeline.formats.uima import read_xmi
from ...pipeline.typesystem.types import DOCUMENT_ANNOTATION, TypeSystem
from .annotating import MAX_TEXT_CHARACTERS
from .guard import HttpError
from .inception import parse_request_types, xml_as_utf8
from .published_types import published_types

_TRIAL_TEXT = "Hello World!"
"""DUUI sends this English text first, and gives up on a component that refuses it."""
_MISREAD_UTF_8 = re.compile("\ufffd|[\xc2-\xf4][^\x00-\x7f]")


class ProcessRequest(BaseModel):
    """The fields of DUUI's request that matter here. It also has two hashes and `params`."""

    cas: str
    typesystem: str
    compression: Literal["none"] = "none"


class DuuiComponent:
    """Answers DUUI's calls for one pipeline."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    @cached_property
    def types(self) -> TypeSystem:
        """The types of all that the pipeline writes."""
        return published_types(self.pipeline)

    def type_system_xml(self) -> bytes:
        """Returns the descriptor of `types`, in ASCII."""
        return self.types.xml.decode().encode("ascii", "xmlcharrefreplace")

    def process(self, body: bytes) -> bytes:
        """Annotates the CAS of a request, and returns the JSON answer that holds all of it."""
        request = ProcessRequest.model_validate_json(body)
        declared = parse_request_types(request.typesystem)
        options = ReadOptions(maps=(self.pipeline.types,) if self.pipeline.types else ())
        document = read_xmi(Input(xml_as_utf8(request.cas), "document", options, declared))
        try:
            xmi = self._annotated(document)
        except CaslineError as error:
            if document.text != _TRIAL_TEXT:
                logging.getLogger("casline").warning(error)  # DUUI may show only the status
                raise
            xmi = request.cas  # the pipeline is for another language, or needs tokens
        document.close()
        return json.dumps({"cas": xmi}).encode("ascii")

    def _annotated(self, document: Document) -> str:
        """Annotates a document, and returns its XMI. Raises if DUUI would drop a part of it."""
        if len(document.text) > MAX_TEXT_CHARACTERS:
            raise HttpError(413, f"the text is over {MAX_TEXT_CHARACTERS:,} characters. Split it.")
        _check_charset(document)
        # Writing the input as it is declares those of its types that the request leaves out.
        [unchanged], [output] = write_xmi([document]), write_xmi([self.pipeline(document)])
        assert unchanged.types and output.types
        known = unchanged.types, self.types
        for type_name, feature in sorted(output.types.declarations()):
            if not any(_declares(types, type_name, feature) for types in known):
                raise CaslineError(
                    f"DUUI would drop {f'{type_name}:{feature}'.rstrip(':')}, which an annotator "
                    "wrote but did not declare. Return it from that annotator's feature_types, or "
                    "name a type system with it in the pipeline's 'type_system'."
                )
        return output.data.decode()


def _declares(types: TypeSystem, type_name: str, feature: str) -> bool:
    """Returns whether the type system has this type and, unless that is empty, this feature."""
    return feature in types.features(type_name) if feature else type_name in types


def _check_charset(document: Document) -> None:
    """Raises an error if DUUI garbled the text, which the answer would then put in its place.

    It decodes its own XMI in the JVM's default charset. With any but UTF-8, each character beyond
    ASCII becomes several, so the text outgrows its document annotation.
    """
    if not document.source or not _MISREAD_UTF_8.search(document.text):
        return
    headers = document.select(DOCUMENT_ANNOTATION)
    if len(headers) and 0 < headers.end[0] < len(document.text):
        raise CaslineError(
            "the text arrived garbled, since DUUI runs in a JVM whose default charset is not "
            "UTF-8. Start that with -Dfile.encoding=UTF-8."
        )
