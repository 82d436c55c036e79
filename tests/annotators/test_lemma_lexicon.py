"""Lemmas by the full-form lexicons, by context, and by a user's own lexicon."""

from collections import Counter
from functools import cache

import pytest

from casline import CaslineError, Document, Pipeline
from casline.annotators.learning.lexicon import load_lexicon
from casline.annotators.learning.spelling import LexiconFeatures
from casline.annotators.lemma.learn import LemmaEntry, learn_lemmas
from casline.annotators.lemma.lemmas import Lemmas
from casline.annotators.lemma.lemmatizer import Lemmatizer
from casline.pipeline import Context

SHARED = {}


def load(model, folder=None, **parameters):
    lemmatizer = Lemmatizer(model=model, **parameters)
    lemmatizer.load(Context(folder=folder, shared=SHARED))
    return lemmatizer


bundled = cache(load)


def lemmas_of(lemmatizer, tagged, tmp_path):
    """Lemmatizes a sentence of `word/UPOS/XPOS/features`, in which the last two are optional."""
    rows = []
    for number, token in enumerate(tagged.split(), 1):
        word, upos, xpos, features = [*token.split("/"), "_", "_"][:4]
        rows.append(f"{number}\t{word}\t_\t{upos}\t{xpos}\t{features}\t_\t_\t_\t_\n")
    path = tmp_path / "tagged.conllu"
    path.write_text("".join(rows) + "\n", "utf-8")
    document = Document.read(path)
    lemmatizer.process(document)
    return " ".join(token.lemma for token in document.tokens)


@pytest.mark.parametrize(
    ("model", "tagged", "lemmas"),
    [
        ("french", "veux/VERB ferons/VERB plaît/VERB dis/VERB", "vouloir faire plaire dire"),
        ("french", "porte/VERB porte/NOUN souris/VERB", "porter porte sourire"),
        ("french", "lecteur·rice·s/NOUN/_/Number=Plur souvenirs/NOUN", "lecteur souvenir"),
        ("spanish", "tengo/VERB eres/AUX cuenta/VERB cuenta/NOUN", "tener ser contar cuenta"),
        ("spanish", "fui/VERB a/ADP casa/NOUN fui/AUX feliz/ADJ", "ir a casa ser feliz"),
        ("portuguese", "és/AUX vejo/VERB comeu/VERB vendê/VERB", "ser ver comer vender"),
        ("german", "genannt/VERB/VVPP Gib/VERB/VVIMP dir/PRON/PPER", "nennen geben du"),
        ("german", "weiß/VERB/VVFIN weiß/ADJ/ADJD teurere/ADJ/ADJA", "wissen weiß teuer"),
        ("german", "Hafenkränen/NOUN/NN/Case=Dat|Gender=Masc|Number=Plur", "Hafenkran"),
        ("german", "thun/VERB/VVINF giebt/VERB/VVFIN Thür/NOUN/NN", "tun geben Tür"),
        ("german", "iſt/AUX/VAFIN sass/VERB/VVFIN Theater/NOUN/NN", "sein sitzen Theater"),
        ("dutch", "kocht/VERB/WW|pv|verl|ev at/VERB/WW|pv|verl|ev", "kopen eten"),
        ("spanish", "pensamos/VERB conoces/VERB sepa/VERB Hará/VERB", "pensar conocer saber hacer"),
        ("spanish", "teniamos/VERB puestas/VERB", "tener poner"),
        ("english", "doped/VERB/VBN oﬃcers/NOUN/NNS =/SYM/SYM", "dope officer ="),
        ("english", "AMs/NOUN/NNS MPs/PROPN/NNPS Mews/PROPN/NNPS", "AM MP Mews"),
    ],
)
def test_the_tag_chooses_among_real_lemmas(model, tagged, lemmas, tmp_path):
    assert lemmas_of(bundled(model), tagged, tmp_path) == lemmas


@pytest.mark.parametrize(
    ("tagged", "lemmas"),
    [
        ("belde/VERB/WW|pv|verl|ev gisteren/ADV/BW op/ADP/VZ|fin", "op_bellen gisteren op"),
        ("op/ADP/VZ|fin te/ADP/VZ|init bellen/VERB/WW|inf|vrij|zonder", "op te op_bellen"),
        ("belde/VERB/WW|pv|verl|ev op/ADP/VZ|init straat/NOUN", "bellen op straat"),
    ],
)
def test_dutch_verbs_get_their_particles_but_no_prepositions(tagged, lemmas, tmp_path):
    assert lemmas_of(bundled("dutch"), tagged, tmp_path) == lemmas


@pytest.mark.parametrize(
    ("word", "lemma"),
    [
        ("vrijheden", "vrijheid"),
        ("regeringen", "regering"),
        ("documenten", "document"),
        ("partnerschappen", "partnerschap"),
        ("natuurrampen", "natuur_ramp"),
    ],
)
def test_dutch_nouns_are_split_into_words_but_not_at_suffixes(word, lemma, tmp_path):
    tagged = f"{word}/NOUN/N|soort|mv|basis/Number=Plur"
    assert lemmas_of(bundled("dutch"), tagged, tmp_path) == lemma


def test_new_dutch_plurals_follow_the_spelling_rules():
    tag, features, lexicon = ("N", "NOUN"), "Number=Plur", load_lexicon("nl")
    lemma_of = {"katten": "kat", "kommen": "kom", "plannen": "plan", "bommen": "bom"}
    gold = Counter(LemmaEntry(word, tag, features, lemma) for word, lemma in lemma_of.items())
    lemmas = Lemmas(learn_lemmas(gold, Counter(), LexiconFeatures.of({}), None, lexicon), lexicon)
    group = lemmas.group_of(*tag, features)
    plurals = ["planten", "bomen", "potten", "ziekten"]
    assert [lemmas.lemma(word, group) for word in plurals] == ["plant", "boom", "pot", "ziekte"]


@pytest.mark.parametrize(
    ("text", "lemma"),
    [
        ("Das sagte Sanders.", "Sanders"),
        ("Er arbeitet seit Jahren bei Lloyds und lebt hier.", "Lloyds"),
        ("Gestern kam Hans Berger.", "Hans"),
        ("Wir kennen Goethes Werke.", "Goethe"),
        ("Wir kennen die Werke Goethes.", "Goethe"),
        ("Sie leben außerhalb Deutschlands.", "Deutschland"),
    ],
)
def test_a_german_name_loses_its_s_only_as_a_genitive(text, lemma):
    assert lemma in Pipeline.load("german")(text).tokens.values("lemma")


def test_german_verbs_get_their_particles_on_request(tmp_path):
    tagged = "fängt/VERB/VVFIN heute/ADV/ADV an/ADP/PTKVZ"
    assert lemmas_of(bundled("german"), tagged, tmp_path) == "fangen heute an"
    assert lemmas_of(load("german", join_particles=True), tagged, tmp_path) == "anfangen heute an"
    with pytest.raises(CaslineError, match="German and Dutch"):
        load("english", join_particles=True)


@pytest.mark.parametrize(
    "saved",
    [
        b"data\tdatum\nsaw\tsaw up\tVERB\n",
        "My lemmas\r\n\r\nLemma;Word;POS\r\ndatum;DATA;\r\nsaw up;saw;vbd\r\n".encode("utf-16"),
        '\ufeffWords,Lemmas,Tag\ndata, datum\n,,\nsaw,"saw up",VBD'.encode(),
        b"# from TreeTagger\ndata\tNNS\tdatum\nsaw\tVBD\tsaw up\n",
    ],
)
def test_a_users_lemmas_win_however_the_file_was_saved(saved, tmp_path):
    (tmp_path / "mine.txt").write_bytes(saved)
    lemmatizer = load("english", tmp_path, lexicon="mine.txt")
    tagged = "Data/NOUN/NNS saw/VERB/VBD saw/NOUN/NN cats/NOUN/NNS"
    assert lemmas_of(lemmatizer, tagged, tmp_path) == "datum saw up saw cat"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no lemmas"),
        ("mice\tmouse\ngeese\n", "'geese' has no lemma"),
        ("be\tam\nbe\tis\n", "'be' has the lemmas 'am' and 'is'"),
        ("mice\tmouse\tNOUNS\n", "tag 'NOUNS'"),
    ],
)
def test_a_faulty_lexicon_is_refused_with_the_cause(text, message, tmp_path):
    (tmp_path / "mine.tsv").write_text(text)
    with pytest.raises(CaslineError, match=f"mine.tsv.*{message}"):
        load("english", tmp_path, lexicon="mine.tsv")


def trained_verb_lemmas(language, gold, taught=None):
    def entries(lemma_of):
        return Counter(LemmaEntry(w, ("V", "VERB"), "", lemma) for w, lemma in lemma_of.items())

    lexicon, hints = load_lexicon(language), LexiconFeatures.of({})
    part = learn_lemmas(entries(gold), entries(taught or {}), hints, None, lexicon)
    lemmas = Lemmas(part, lexicon)
    return lambda word: lemmas.lemma(word, lemmas.group_of("V", "VERB"))


def test_a_model_for_a_further_language_uses_its_lexicon():
    lemma = trained_verb_lemmas("id", {"membaca": "baca", "membawa": "bawa", "dibeli": "beli"})
    assert lemma("menulis") == "tulis"


def test_a_corpus_with_its_own_convention_keeps_it():
    lemma = trained_verb_lemmas("fr", {"parlons": "parl-", "chantons": "chant-"})
    assert (lemma("parlons"), lemma("dansons")) == ("parl-", "dans-")


def test_the_lexicon_corrects_a_teacher_but_not_the_corpus():
    gold = {"parlons": "parler", "chantons": "chanter", "voulons": "vouler"}
    lemma = trained_verb_lemmas("fr", gold, {"sais": "parler"})
    assert (lemma("voulons"), lemma("sais")) == ("vouler", "savoir")
