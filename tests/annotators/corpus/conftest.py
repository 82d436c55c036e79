import contextlib
from types import SimpleNamespace
from unittest import mock

import pytest

from casline import Corpus, Document, Pipeline
from casline.annotators.corpus import building
from casline.pipeline.runs import run
from tests.support.running import write
from tests.support.treebanks import as_conllu, metadata_table, random_documents


def _one_at_a_time(sized):
    return ([item] for item, _ in sized)


@contextlib.contextmanager
def small_segments():
    """Makes tiny corpora take the ways of large ones, but in this process."""
    with (
        mock.patch.object(building, "SEGMENT_TOKENS", 300),
        mock.patch.multiple(run, batches=_one_at_a_time, _TINY_JOB_TASKS=20),
    ):
        yield


@pytest.fixture(autouse=True)
def _small_segments():
    with small_segments():
        yield


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    """Random trees as lists, as files, as documents, and as an index with a metadata table."""
    folder, sentences = tmp_path_factory.mktemp("treebank"), random_documents()
    write({folder / "files" / name: as_conllu(rows) for name, rows in sentences.items()})
    write({folder / "table.csv": metadata_table(sentences)})
    with small_segments():
        Corpus.build(folder / "files", folder / "index", Pipeline.of(), folder / "table.csv")
    documents = [Document.read(folder / "files" / name) for name in sentences]
    return SimpleNamespace(
        sentences=sentences,
        files=folder / "files",
        index=folder / "index",
        documents=documents,
    )
