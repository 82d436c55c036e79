"""The INCEpTION recommender, called in this process with the requests that INCEpTION sends."""

import io
import json
import re
import zipfile

import pytest

from casline import Annotator, Pipeline
from tests.support.running import EXAMPLES, ROOT
from tests.support.serving import request, sent
from tests.support.xmi import DKPRO, LEMMA, NAME, POS, TOKEN, Xmi, make, span, type_system

pytest.importorskip("ijson", reason="the extra 'server' is not installed")
pytest.importorskip("fastapi", reason="the extra 'server' is not installed")
from casline.annotators.recommend.recommender import Recommender
from casline.app.server import inception
from casline.app.server.projects import ModelStore

STRING, ANNOTATION = "uima.cas.String", "uima.tcas.Annotation"
ENTITY, EFFECT, TOPIC = ("x.Entity", "kind"), ("x.Effect", "label"), ("x.Topic", "kind")
DEPENDENCY = (f"{DKPRO}syntax.type.dependency.Dependency", "DependencyType")
CHUNK = (f"{DKPRO}syntax.type.chunk.Chunk", "chunkValue")
TERMS = {"dictionary": {"file": str(EXAMPLES / "medication/terms.tsv"), "layer": "x.Entity"}}
NEAREST_DRUG = {
    "match": 'drug:<x.Entity kind="Drug"/> "for" symptom:<x.Entity kind="Symptom"/>',
    "layer": "x.Effect",
    "span": "symptom",
    "features": {"Governor": "$drug", "Dependent": "$symptom", "label": "treats"},
}
SEGMENTERS = ("whitespace_tokenizer", "sentence_splitter")


def xmi(marked, *relations, tag="x:Entity", feature="kind"):
    """Spans are written `[aspirin Drug]`. A relation is two spans' numbers and a label."""
    text, spans = "", []
    for number, piece in enumerate(re.split(r"[][]", marked)):
        if number % 2:
            piece, _, label = piece.rpartition(" ")
            spans.append((tag, len(text), len(text) + len(piece), f'{feature}="{label}"'))
        text += piece
    tokens = [("seg:Token", *match.span(), "") for match in re.finditer(r"\w+|\S", text)]
    sentences = [("seg:Sentence", *match.span(), "") for match in re.finditer(r"\w[^.]*\.", text)]
    ends, link, label_feature = (
        (spans, "x:Effect", "label") if spans else (tokens, "dep:Dependency", "DependencyType")
    )
    links = [
        (link, *ends[b][1:3], f'Governor="{a + 2}" Dependent="{b + 2}" {label_feature}="{label}"')
        for a, b, label in relations
    ]
    rows = list(enumerate([*spans, *tokens, *sentences, *links], 2))
    body = "".join(span(name, id, begin, end, rest) for id, (name, begin, end, rest) in rows)
    return make(text, body, " ".join(str(id) for id, _ in rows))


class Project:
    """One annotator's side of the protocol."""

    def __init__(self, pipeline, state, end_type="x.Entity"):
        self.recommender, self.store = Recommender(pipeline), ModelStore(state)
        marks = {"inception_internal_predicted": "uima.cas.Boolean"}
        labelled = {"kind": STRING, "kind_score": "uima.cas.Double"} | marks
        effect = {"Governor": end_type, "Dependent": end_type, "label": STRING}
        self.types = type_system(
            ("x.Entity", ANNOTATION, labelled),
            ("x.Topic", ANNOTATION, labelled),
            ("x.Effect", ANNOTATION, effect | {"label_score": "uima.cas.Double"} | marks),
        )

    def _body(self, target, settings, **rest):
        body = request(*target, **rest)
        body["metadata"] |= settings
        return body if target[0].startswith(DKPRO) else body | {"typeSystem": self.types}

    def teach(self, target, *documents, **settings):
        body = self._body(target, settings, documents=list(map(sent, documents)))
        inception.train(io.BytesIO(json.dumps(body).encode()), self.recommender, self.store)
        asking = self._body(target, settings, document=sent(documents[0]))
        self.store.training_job(inception.PredictRequest.model_validate(asking).key).result()

    def ask(self, target, document, tags=None, **settings):
        """Returns (text, label) for spans, and (source's text, text, label) for relations."""
        body = self._body(target, settings, document=sent(document))
        if tags:
            body["tagsets"] = [
                {"description": None, "tags": [{"tag": tag} for tag in names], "targets": [handle]}
                for names, handle in (
                    (tags, {"type": target[0], "feature": target[1]}),
                    (["treats", "Symptom", "NN"], {"type": "x.Other", "feature": target[1]}),
                )
            ]
        asking = inception.PredictRequest.model_validate(body)
        answer = inception.predict(asking, self.recommender, self.store).document
        before, after = Xmi(document), Xmi(answer.encode())
        assert before.lost_in(after) == []
        text, rows = after.all("Sofa")[0]["sofaString"], []
        for new in (item for id, item in after.by_id.items() if id not in before.by_id):
            assert new["inception_internal_predicted"] == "true" and new.type == target[0]
            assert 0 < float(new[f"{target[1]}_score"]) <= 1
            ends = [new]
            if new["Governor"]:  # INCEpTION drops a relation unless it has both ends already
                ends = [before.by_id[new["Governor"]], before.by_id[new["Dependent"]]]
                assert new.span == ends[1].span
            rows.append((*(text[slice(*end.span)] for end in ends), new[target[1]]))
        return rows


@pytest.fixture(scope="module")
def rules():
    return Pipeline.of(*SEGMENTERS, TERMS, {"patterns": {"rules": [NEAREST_DRUG]}}, language="en")


@pytest.fixture
def project(rules, tmp_path):
    return Project(rules, tmp_path)


def test_a_dictionary_answers_the_first_request_except_where_people_have_annotated(project):
    document = xmi("Take [aspirin Brand] or codeine for fever.")
    assert project.ask(ENTITY, document) == [("codeine", "Drug"), ("fever", "Symptom")]


def test_training_on_nothing_leaves_the_pipelines_suggestions(project):
    for target in (ENTITY, EFFECT):
        project.teach(target, xmi("Take codeine."))
    assert project.ask(ENTITY, xmi("Take codeine.")) == [("codeine", "Drug")]


def test_a_word_list_without_labels_gives_spans_without_labels(tmp_path):
    (tmp_path / "terms.txt").write_text("codeine\n")
    step = {"dictionary": {"file": str(tmp_path / "terms.txt"), "layer": "x.Entity"}}
    project = Project(Pipeline.of(*SEGMENTERS, step, language="en"), tmp_path)
    assert project.ask(ENTITY, xmi("Take codeine.")) == [("codeine", None)]


def test_learned_spans_and_corrections_come_first_and_the_dictionary_fills_the_rest(project):
    project.teach(ENTITY, xmi("A rash move. Take [aspirin Brand] or [morphine Drug] now."))
    assert project.ask(ENTITY, xmi("Take morphine or aspirin now. A rash cough.")) == [
        ("morphine", "Drug"),
        ("aspirin", "Brand"),
        ("cough", "Symptom"),
    ]


def test_a_label_that_was_changed_on_several_terms_is_changed_on_all(project):
    project.teach(ENTITY, xmi("Take [aspirin MED]. Take [codeine MED]."))
    assert project.ask(ENTITY, xmi("No heparin helps.")) == [("heparin", "MED")]


def test_a_first_annotation_at_the_end_withdraws_no_suggestion_before_it(project):
    document = xmi("Take aspirin. Take codeine for fever. Take [heparin Drug].")
    project.teach(ENTITY, document)
    assert [text for text, _ in project.ask(ENTITY, document)] == ["aspirin", "codeine", "fever"]


@pytest.mark.parametrize("end_type", ["x.Entity", ANNOTATION])
def test_rules_relate_the_annotators_own_spans_from_the_first_request(rules, tmp_path, end_type):
    text = "Take [morphine Drug] for [pain Symptom]. Take aspirin for [fever Symptom]."
    project = Project(rules, tmp_path, end_type)
    assert project.ask(EFFECT, xmi(text)) == [("morphine", "pain", "treats")]
    assert project.ask(EFFECT, xmi(text, (0, 1, "causes"))) == []


def test_learned_relations_replace_the_rules(project):
    text = "Take [{} Drug] and not [{} Drug] for [{} Symptom]."
    unseen = xmi(text.format("morphine", "warfarin", "pain"))
    assert project.ask(EFFECT, unseen) == [("warfarin", "pain", "treats")]
    project.teach(EFFECT, xmi(text.format("aspirin", "codeine", "fever"), (0, 2, "helps")))
    assert project.ask(EFFECT, unseen) == [("morphine", "pain", "helps")]


def test_a_relation_without_a_label_is_offered_one(project):
    document = xmi("Take [morphine Drug] for [pain Symptom].", (0, 1, ""))
    assert project.ask(EFFECT, document) == [("morphine", "pain", "treats")]


def test_relations_cross_sentences_only_where_the_layer_allows_it(project):
    text = "He took [heparin Drug]. Then a [rash Symptom] came."
    project.teach(EFFECT, xmi(text, (0, 1, "causes")), crossSentence=True)
    assert project.ask(EFFECT, xmi(text), crossSentence=True) == [("heparin", "rash", "causes")]
    assert project.ask(EFFECT, xmi(text), crossSentence=False) == []


def test_on_a_layer_of_sentences_the_pipelines_spans_grow_to_whole_sentences(project):
    suggested = project.ask(
        ENTITY, xmi("Rest. Take aspirin or codeine."), anchoringMode="sentences"
    )
    assert suggested == [("Take aspirin or codeine.", "Drug")]


def test_a_layer_of_sentences_is_learned_by_its_words(project):
    marked = "[The food was great. good] We left. [The room was awful. bad] [A great stay. good]"
    project.teach(TOPIC, xmi(marked, tag="x:Topic"), anchoringMode="sentences")
    unseen = xmi("Such an awful room. We left. What great food.")
    assert project.ask(TOPIC, unseen, anchoringMode="sentences") == [
        ("Such an awful room.", "bad"),
        ("What great food.", "good"),
    ]


def test_only_the_tags_of_the_features_tagset_are_suggested_as_it_spells_them(project):
    assert project.ask(ENTITY, xmi("Take aspirin for fever."), ["DRUG"]) == [("aspirin", "DRUG")]
    assert project.ask(EFFECT, xmi("Take [a Drug] for [b Symptom]."), ["causes"]) == []


def test_a_pos_tagset_chooses_among_the_taggers_tags(english, tmp_path):
    project, target = Project(english, tmp_path), (POS, "PosValue")
    universal = ["NOUN", "VERB", "DET", "PUNCT", "PRON"]
    assert project.ask(target, xmi("They saw a dog."), universal) == list(
        zip(["They", "saw", "a", "dog", "."], ["PRON", "VERB", "DET", "NOUN", "PUNCT"])
    )
    assert dict(project.ask(target, xmi("The run."), ["DT", "VB", "VBN", "."]))["run"][:2] == "VB"


def test_state_of_format_2_still_answers_beside_the_pipeline(rules):
    project = Project(rules, ROOT / "tests/fixtures/v2/state")
    document = xmi("Take red wine daily. Dogs cough.")
    assert {("red wine", "Tonic"), ("cough", "Symptom")} <= set(project.ask(ENTITY, document))
    assert project.ask((LEMMA, "value"), document) == [("Dogs", "canine")]


class ToyAnalyser(Annotator):
    """Hangs every token from the second, and takes capitalized words for names and chunks."""

    provides = ("head", "deprel", "name", "chunk", "morph")

    def process(self, document):
        tokens = document.tokens
        tokens.fill("head", tokens.references([1] * len(tokens)))
        tokens.fill("deprel", ["nsubj:pass", "root", *["obj"] * (len(tokens) - 2)])
        tokens.fill("morph", "Number=Sing")
        capitalized = [token for token in tokens if token.text.istitle()]
        document.add("name", capitalized, value="PER")
        document.add("chunk", capitalized, value="NP")


@pytest.fixture
def analysed(tmp_path):
    return Project(Pipeline.of(*SEGMENTERS, ToyAnalyser(), language="en"), tmp_path, TOKEN)


def test_trees_entities_chunks_and_features_reach_the_built_in_layers(analysed):
    document = xmi("Ida rows home")
    assert analysed.ask(DEPENDENCY, document, ["nsubj", "root", "obj"]) == [
        ("rows", "Ida", "nsubj"),
        ("rows", "rows", "root"),
        ("rows", "home", "obj"),
    ]
    assert analysed.ask((NAME, "value"), document) == [("Ida", "PER")]
    assert analysed.ask(CHUNK, document) == [("Ida", "NP")]
    morphology = (f"{DKPRO}lexmorph.type.morph.MorphologicalFeatures", "value")
    assert analysed.ask(morphology, document)[0] == ("Ida", "Number=Sing")


def test_a_corrected_arc_is_learned_and_the_parser_gives_the_others(analysed):
    corrected = xmi("Ida rows red boats", (3, 2, "amod"))
    assert [row[1] for row in analysed.ask(DEPENDENCY, corrected)] == ["Ida", "rows", "boats"]
    analysed.teach(DEPENDENCY, corrected)
    assert analysed.ask(DEPENDENCY, xmi("Omar rows red boats"))[1:] == [
        ("rows", "rows", "root"),
        ("boats", "red", "amod"),
        ("rows", "boats", "obj"),
    ]


def test_four_documents_of_an_export_teach_the_relations_of_the_other_two(data, project):
    export = zipfile.ZipFile(data / "faults/relations/export.zip")
    archives = [zipfile.ZipFile(export.open(f"annotation/d{n}.txt/ann.zip")) for n in range(6)]
    documents, target = [a.read("ann.xmi") for a in archives], ("webanno.custom.Rel", "label")
    project.types = project.types.replace("x.Entity", "webanno.custom.Entity")
    project.types = project.types.replace("x.Effect", target[0])
    project.teach(target, *documents[:4])
    for document in documents[4:]:
        gold = Xmi(document)
        text = gold.all("Sofa")[0]["sofaString"]
        expected = [
            (text[slice(*gold.by_id[r["Governor"]].span)], text[slice(*r.span)], r["label"])
            for r in gold.all("Rel")
        ]
        hidden = document.replace(b"<custom:Rel ", b"<custom:Hidden ")
        assert len(expected) == 12 and project.ask(target, hidden) == expected
