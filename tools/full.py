"""The bundled parsers and entity recognizers, and the one multilingual teacher of them all."""

import teacher_texts
import texts
import vectors
from english import EWT, MASC, UNER, WORDNET
from name_swapping import GEONAMES, NameInventory
from other_languages import ALPINO, TREEBANKS
from sentences import as_documents, from_labels, read_gold

from casline import Model, Pipeline
from casline.annotators.neural.word_vectors import WordVectors
from casline.annotators.parse.parser import DependencyParser, retagged
from casline.annotators.parse.training import train_parser
from casline.annotators.trainable import Target
from casline.annotators.training.distillation import Distiller

LANGUAGES = {"english": "en"} | {name: code for name, (code, *_) in TREEBANKS.items()}
GOLD = {code: f"{path}.conllu" for code, path, _ in TREEBANKS.values()}
GOLD["en"] = "ud-english-ewt/en_ewt-ud-train.conllu"
GOLD_ENTITIES = {"en": "uner-english-ewt/train.tsv", "pt": "uner-portuguese-bosque/train.tsv"}
RHAPSODIE = "ud-french-rhapsodie/fr_rhapsodie-ud-train.conllu"
MORE_GOLD = {"nl": ALPINO, "fr": RHAPSODIE}
"""Treebanks of other conventions. The teacher learns from them, and a student only their words."""
TRANSFORMER = "FacebookAI/xlm-roberta-base"
TEACHER = {"encoder": TRANSFORMER, "layers": 8, "int8": True, "hidden": 160}
TEACHER |= {"dropout": 0.2, "rate": 0.003, "batch": 1000, "epochs": 9}
STUDENT = {"dropout": 0.1, "rate": 0.008, "batch": 1500, "epochs": 14}
GOLD_REPEATS = {"en": 2, "pt": 1, "de": 4, "fr": 2, "es": 2, "nl": 2}
SWAPPED_SHARE = 0.4
"""The words in copies with other names, for each word of plain text that the teacher labels."""
TEACHER_CREDITS = [
    f"The teacher: {TRANSFORMER} (Conneau et al., MIT), with a parser trained on:",
    EWT,
    *(f"{credit}, CC BY-SA 4.0" for *_, credit in TREEBANKS.values()),
    "UD Dutch Alpino (Bouma and van Noord), CC BY-SA 4.0",
    "UD French Rhapsodie (Gerdes, Kahane et al.), CC BY-SA 4.0",
    UNER,
    "Universal NER Portuguese Bosque (Mayhew et al.), CC BY-SA 4.0",
]


def training_gold(corpora, code):
    """Returns a language's gold sentences. A development split loses a fourteenth, to tune on."""
    entities = GOLD_ENTITIES.get(code)
    gold = read_gold(corpora / GOLD[code], entities and corpora / entities)
    return gold if entities else [s for n, s in enumerate(gold) if n // 10 % 14 != 7]


def more_gold(corpora, code):
    """Returns the sentences of a language's second treebank; half of them for spoken French."""
    sentences = read_gold(corpora / MORE_GOLD[code]) if code in MORE_GOLD else []
    return sentences[::2] if code == "fr" else sentences


def relations_of(sentences):
    """Returns the dependency relations that occur in the sentences."""
    return sorted({name for sentence in sentences for name in sentence.relations if name})


def teacher(corpora, folder):
    """Returns the path of the teacher, which is trained once, in about half an hour of one core."""
    path = folder / "xlm-roberta-parser.model"
    if not path.exists():
        codes = [*LANGUAGES.values(), "de"]  # German has the least data
        gold = [
            s for code in codes for s in training_gold(corpora, code) + more_gold(corpora, code)
        ]
        settings = DependencyParser.TrainingSettings(**TEACHER)
        parts = train_parser(as_documents(gold), relations_of(gold), settings, lambda _: None)
        Model(annotators=["parser", {"name_tagger": {"one_kind": False}}], parts=parts).save(path)
    return path


def labeller(corpora, folder):
    """Returns a function that gives lists of words the teacher's trees and entities."""
    model = str(teacher(corpora, folder))
    steps = [{"parser": {"model": model}}, {"name_tagger": {"model": model, "one_kind": False}}]
    pipeline = Pipeline.of(*steps, given=("token", "sentence"))
    distiller = Distiller.of(pipeline, Target.parse("deprel"), folder / "cache")
    return lambda sentences: list(map(from_labels, distiller.label(sentences, lambda _: None)))


def labelled_sentences(corpora, code, label):
    """Returns a language's gold sentences, and the model-labelled ones.

    Where the gold has no entities, it gets the teacher's.
    """
    gold = training_gold(corpora, code)
    if code not in GOLD_ENTITIES:
        entities = {tuple(s.words): s.entities for s in label([s.words for s in gold])}
        gold = [sentence._replace(entities=entities[tuple(sentence.words)]) for sentence in gold]
    others = [sentence.words for sentence in more_gold(corpora, code)]
    return gold, label(others + teacher_texts.sentences(corpora, code))


def student(name, labelled, credits):
    """Returns a language's model, given the gold and model-labelled sentences of every language."""
    code = LANGUAGES[name]
    gold, distilled = labelled[code]
    word_vectors = vectors.load(code)
    inventory = NameInventory(code, {key: a + b for key, (a, b) in labelled.items()}, word_vectors)
    swapped = inventory.swapped(gold + distilled, SWAPPED_SHARE * teacher_texts.WORDS[code])
    # English is tagged without morphological features, so that `english-names` needs none.
    sentences = gold * GOLD_REPEATS[code] + distilled + swapped
    documents = retagged(as_documents(sentences), Pipeline.load(name, language=code))
    settings = DependencyParser.TrainingSettings(**STUDENT)
    parts = train_parser(documents, relations_of(gold), settings, lambda _: None, word_vectors)
    parts["encoder"] |= vectors.clustered(WordVectors.load(parts["encoder"])).save()
    return Model(code, [], credits, parts)


def credits_of(corpora, code):
    """Returns the credits of a language's model."""
    own_texts = texts.credit(corpora, code, "the teacher") + (f", {MASC}" if code == "en" else "")
    return "\n".join([*TEACHER_CREDITS, own_texts, vectors.CREDIT, GEONAMES, WORDNET])


def build(name, corpora, folder):
    """Returns the model `NAME-full`."""
    label = labeller(corpora, folder)
    labelled = {code: labelled_sentences(corpora, code, label) for code in LANGUAGES.values()}
    return student(name, labelled, credits_of(corpora, LANGUAGES[name]))
