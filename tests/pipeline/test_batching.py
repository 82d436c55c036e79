import re

import pytest

from casline import Annotator, CaslineError, Document, Pipeline
from casline.annotators.lemma.stemmer import Stemmer

TEXTS = ["Dogs bark", "Cats purr loudly", "Fish swim"]


class LastWords(Annotator):
    requires = ("token", "sentence")
    provides = ("last",)

    def load(self, context):
        self._texts = []

    def process(self, document):
        self._texts.append(document.text)
        if "!" in document.text:
            raise ValueError("too loud")
        document.add("last", [list(sentence)[-1] for sentence in document.sentences])


class BatchedLastWords(LastWords):
    batchable = True


def pipeline_with(annotator):
    return Pipeline.of("whitespace_tokenizer", "sentence_splitter", annotator)


@pytest.mark.parametrize(
    ("annotator", "calls"), [(LastWords, 3), (BatchedLastWords, 1)], ids=["alone", "batchable"]
)
def test_a_plug_in_gets_joined_documents_only_if_it_declares_so(annotator, calls):
    pipeline = pipeline_with(annotator())
    results = [document.select("last").texts() for document in pipeline.pipe(TEXTS)]
    assert results == [["bark"], ["loudly"], ["swim"]]
    assert len(pipeline.annotators[-1]._texts) == calls


def test_a_failure_in_a_batch_is_reported_for_its_document_alone():
    documents = [Document(text) for text in ("Dogs bark", "Stop!", "Fish swim")]
    failures = pipeline_with(BatchedLastWords()).attempt(documents)
    assert list(failures) == [documents[1]] and "too loud" in str(failures[documents[1]])
    assert documents[2].select("last").texts() == ["swim"]


def test_a_subclass_of_a_built_in_annotator_does_not_inherit_batching():
    class RecordingStemmer(Stemmer):
        def process(self, document):
            document.add("seen", [(0, len(document.text))])
            texts.append(document.text)

    texts = []
    list(pipeline_with(RecordingStemmer()).pipe(TEXTS))
    assert texts == TEXTS


def test_a_batchable_plug_in_sees_the_markup_that_it_requires():
    class Headings(Annotator):
        requires = ("paragraph",)
        batchable = True

        def process(self, document):
            document.add("heading", list(document.select("paragraph")))

    documents = [Document(text) for text in TEXTS]
    for document in documents:
        document.add("paragraph", [(0, 4)])
    Pipeline.of(Headings(), given=["paragraph"]).process(documents)
    assert [d.select("heading").texts() for d in documents] == [["Dogs"], ["Cats"], ["Fish"]]


def test_capabilities_can_depend_on_parameters():
    class Copier(Annotator):
        source: str

        def load(self, context):
            self.set_capabilities(requires=[self.source], provides=[f"{self.source}_copy"])

    assert "token_copy" in pipeline_with(Copier(source="token")).provides
    with pytest.raises(CaslineError, match="needs 'lemma'"):
        pipeline_with(Copier(source="lemma"))
    assert Copier.provides == ()


def segmented(text, sentences, **features):
    """Returns a document whose tokens are the text's words, with these spans as sentences."""
    document = Document(text)
    tokens = document.add("token", [word.span() for word in re.finditer(r"\S+", text)])
    document.add("sentence", sentences)
    for name, values in features.items():
        tokens.put(name, values)
    return document


def test_tokenized_documents_are_tagged_together_as_each_is_alone(monkeypatch):
    def documents():
        return [
            segmented("They can fish . We want to", [(0, 15)]),
            segmented("book flights . Dogs bark", [(15, 24)]),  # it starts outside any sentence
            segmented("The", [(0, 3)]),
            segmented("Book flights .", [(0, 14)], pos=["NN", None, None]),
            segmented("will", [(0, 4)]),
        ]

    def labels(document):
        return [document.tokens.values(name) for name in ("pos", "confidence", "lemma")]

    steps = [{"hmm_tagger": {"confidence": True}}, "lemmatizer"]
    pipeline = Pipeline.of(*steps, language="en", given=["token", "sentence"])
    alone = [labels(pipeline(document)) for document in documents()]
    tagger, texts = type(pipeline.annotators[0]), []
    process = tagger.process
    monkeypatch.setattr(tagger, "process", lambda *a: (texts.append(a[1].text), process(*a)))
    assert list(map(labels, pipeline.pipe(documents()))) == alone
    assert texts[0] == "They can fish . We want toThewill" and len(texts) == 3
