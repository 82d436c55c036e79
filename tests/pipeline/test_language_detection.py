import re

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from casline.pipeline import Annotator, CaslineError, Document, Pipeline
from casline.pipeline.loading.language_detection import detect_language
from casline.pipeline.loading.word_frequencies import WordFrequencies, word_hashes
from tests.support.running import casline, write

GERMAN = (
    "Die Fähre legte am frühen Morgen ab, obwohl der Wind noch stark war. Viele Reisende blieben "
    "unter Deck und tranken Kaffee, bis die Insel endlich zu sehen war."
)
FRENCH = (
    "Le bateau est arrivé avec une heure de retard, et les voyageurs ont dû attendre sous la "
    "pluie. Personne ne savait quand le prochain départ aurait lieu."
)
ITALIAN = "Il traghetto non è ancora arrivato, ma sono sicuro che anche questa volta arriverà per la sera."
OTHER_LANGUAGES = {
    "Swahili": "Wakulima wa kijiji chetu walianza kupanda mahindi mapema mwaka huu kwa sababu mvua ilinyesha kabla ya wakati wake. Serikali imesema kwamba itajenga barabara mpya ili wananchi waweze kupeleka mazao yao sokoni. Watoto wengi wanakwenda shule kila asubuhi, lakini baadhi yao hubaki nyumbani kuwasaidia wazazi katika kazi za shamba. Mwalimu mkuu alisema kuwa elimu ni muhimu sana kwa maendeleo ya nchi.",
    "Tagalog": "Maagang gumising ang mga mangingisda upang pumunta sa dagat bago sumikat ang araw. Sinabi ng kanilang pinuno na kailangan nilang bumalik agad dahil may paparating na bagyo. Naghihintay ang kanilang mga pamilya sa dalampasigan habang naglalaro ang mga bata.",
    "Albanian": "Fshatarët u zgjuan herët në mëngjes për të shkuar në treg, sepse donin të shisnin frutat që kishin mbledhur gjatë javës. Rruga ishte e gjatë dhe e vështirë, por askush nuk u ankua.",
    "Latin": "Agricolae prima luce ad agros ire solebant, ut frumentum ante imbres colligerent. Cum autem hostes ad fines eorum venissent, omnes in oppidum fugerunt atque portas clauserunt. Dux eorum, qui multos annos in exercitu fuerat, cives hortatus est ne spem salutis amitterent, quod auxilia iam in itinere essent et brevi tempore ad urbem perventura viderentur.",
    "Frisian": "De boeren fan it doarp binne moarns betiid nei it lân gien, om't se it hea foar de rein binnen helje woene. De bern moasten earst nei skoalle, mar middeis mochten se ek helpe. It wie in lange dei en elkenien wie wurch doe't de sinne ûndergie. Jûns sieten se mei-inoar om de tafel en praten oer it waar fan de oare wike.",
    "Hindi": "आज सुबह गाँव के सभी किसान अपने खेतों में काम करने के लिए गए थे।",
    "Bengali": "আজ সকালে গ্রামের সব কৃষক তাদের মাঠে কাজ করতে গিয়েছিলেন।",
    "Georgian": "დღეს დილით სოფლის ყველა გლეხი მინდორში სამუშაოდ წავიდა.",
    "Tamil": "இன்று காலை கிராமத்தின் விவசாயிகள் அனைவரும் வயலுக்குச் சென்றனர்.",
}
ZULU = (
    "Abalimi basemakhaya bavuka ekuseni kakhulu ukuze bayosebenza emasimini abo ngoba imvula "
    "yayisizofika maduze nje. Izingane zaya esikoleni ngezinyawo kodwa ezinye zasala ekhaya "
    "zisiza abazali bazo ukwelusa izinkomo nezimbuzi eduze komfula omkhulu. Uthisha omkhulu "
    "wathi imfundo ibalulekile kakhulu futhi wonke umuntu kufanele afunde ukubhala nokubala."
)


def language_for(router, text):
    return router.for_document(Document(text)).language


@pytest.mark.parametrize(
    "text",
    [
        "Hx HTN, DM. Vit D, vit C. O2 2 L. R LE edema. Metformin 1,000 mg.",
        "Sizes: S, M, L. Made in LA.",
        "Sizes: S, L, C, D",
        "Dogs bark.",
        "No edema.",
        "PT DENIES CHEST PAIN",
        "See http://example.org/q?hl=en&de=1&la=c&un=du",
        "de=1 la=2 un=3",
        "anemia, dyspnea, edema, ascites, angina pectoris, diabetes mellitus, otitis media, tinea "
        "pedis, spina bifida, pes planus, hallux valgus, genu varum, myasthenia gravis, lupus",
        "12 345\n" * 100,
        "\0 :-) 😀",
        "",
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_notes_lists_and_addresses_stay_english(routed, english, text):
    assert language_for(routed, text) == "en"
    assert english(text).language == "en"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Vielen Dank für alles!", "de"),
        ("VIELEN DANK FÜR ALLES!", "de"),
        ("Vielen Dank fu\u0308r alles!", "de"),
        ("Polizei sucht Zeugen", "de"),
        ("Merci beaucoup !", "fr"),
        ("Muchas gracias", "es"),
        ("Bom dia", "pt"),
        ("Hartelijk bedankt", "nl"),
    ],
)
def test_a_short_text_gets_the_likeliest_model_but_no_chosen_one_refuses_it(
    routed, english, text, code
):
    assert language_for(routed, text) == code
    assert english(text).language == "en"


@pytest.mark.parametrize("code", ["en", "de", "fr", "es", "pt", "nl"])
def test_at_most_one_news_sentence_in_a_hundred_gets_the_wrong_model(routed, data, code):
    lines = (data / "corpora/untagged" / code / "news.txt").read_text("utf-8").splitlines()
    sentences = list(filter(str.strip, lines))
    wrong = [text for text in sentences if language_for(routed, text) != code]
    assert len(wrong) <= len(sentences) / 100


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_no_english_document_is_taken_for_another_language(routed, ewt, split):
    documents = ewt(split).read_text("utf-8").split("# newdoc")
    texts = [" ".join(re.findall(r"(?m)^# text = (.*)", document)) for document in documents]
    assert [text for text in texts if language_for(routed, text) != "en"] == []


@pytest.mark.parametrize("name", OTHER_LANGUAGES)
@pytest.mark.parametrize("repeats", [1, 4])
def test_a_language_without_a_model_fails_by_name(routed, english, name, repeats):
    for pipeline in (routed, english):
        with pytest.raises(CaslineError, match=f"language is {name} "):
            pipeline(" ".join([OTHER_LANGUAGES[name]] * repeats))


def test_a_language_that_the_detector_lacks_fails_without_a_name(routed):
    with pytest.raises(CaslineError, match=r"is not English or German.*could not be identified"):
        routed(ZULU)


def test_a_pipeline_for_a_language_that_the_detector_lacks_gets_its_texts(here):
    write({"zu.yaml": "language: zu\nannotators: [whitespace_tokenizer]\n"})
    router = Pipeline.load(["english", "zu.yaml"])
    texts = [ZULU, "The ferry has not left the harbour yet."]
    assert [language_for(router, text) for text in texts] == ["zu", "en"]


@pytest.mark.parametrize("declared", [None, "de"])
@pytest.mark.parametrize("repeats", [1, 30])
def test_a_document_in_two_languages_gets_one_note(routed, declared, repeats):
    text = "\n\n".join([GERMAN] * 2 * repeats + [FRENCH] * repeats)
    for pipeline in (routed, routed.for_language("de")):
        [note] = pipeline(Document(text, language=declared)).notes
        assert "passages in French, but all of it is annotated as German" in note
        assert not pipeline(Document("\n\n".join([GERMAN] * 3), language=declared)).notes


@pytest.mark.parametrize("separator", ["\n\n", "\n"])
def test_one_paragraph_in_each_language_gets_a_note(routed, separator):
    [note] = routed(GERMAN + separator + FRENCH).notes
    assert "French" in note and "German" in note


def test_an_element_that_declares_another_language_gets_a_note(routed, here):
    body = f'<p>{GERMAN}</p><p xml:lang="fr">Bonjour.</p><p xml:lang="de-AT">{GERMAN}</p>'
    start = '<TEI xmlns="http://www.tei-c.org/ns/1.0"><text xml:lang="de">'
    write({"a.xml": f"{start}<body>{body}</body></text></TEI>"})
    [note] = routed(Document.read("a.xml")).notes
    assert "passages in French, but" in note


def test_the_option_comes_before_a_records_language_and_that_before_its_text(here):
    write({"a.csv": "id,text,lang\na,Die Hand,nl\nb,Vielen Dank für alles!,\n"})
    command = ["run", "a.csv", "--workers", 1, "-o"]
    assert "(1 German, 1 Dutch)" in casline(*command, "declared").err
    assert "(2 English)" in casline(*command, "forced", "--language", "en").err


@pytest.fixture
def two_pipelines(here):
    steps = "annotators:\n  - whitespace_tokenizer\n  - sentence_splitter\n"
    write(
        {
            "it.yaml": f"language: it\n{steps}  - dictionary: {{file: terms.txt}}\n",
            "terms.txt": "traghetto\n",
            "en.yaml": f"{steps}  - hmm_tagger\n",
            "any.yaml": steps,
            "in/it.txt": ITALIAN,
            "in/en.txt": "The ferry left.",
        }
    )


def test_each_language_gets_its_own_pipeline(two_pipelines, here):
    command = ["run", "in", "-o", "out", "-p", "it.yaml", "-p", "en.yaml", "--workers", 1]
    assert casline(*command).status == 0
    italian, english = (Document.read(f"out/{code}.txt.xmi") for code in ("it", "en"))
    assert (italian.language, english.language) == ("it", "en")
    assert english.tokens[1].pos == "NN" and "pos" not in italian.tokens.features
    assert "2 unchanged" in casline(*command).err
    (here / "terms.txt").write_text("sera\n")
    assert "2 written" in casline(*command).err


def test_check_shows_each_languages_pipeline(two_pipelines):
    shown = casline("check", "-p", "it.yaml", "-p", "en.yaml").out
    assert re.findall(r"Language: (\w+)", shown) == ["it", "en"]


def test_the_language_option_chooses_among_pipelines(two_pipelines):
    document = Pipeline.load(["en.yaml", "it.yaml"], language="it")("The traghetto left.")
    assert document.select("term").texts() == ["traghetto"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-p", "english"], "en.yaml and english are both for English"),
        (["-p", "any.yaml"], "any.yaml has no language"),
        (["-p", "it.yaml", "--language", "de"], "--language is for German"),
    ],
)
def test_pipelines_that_cannot_be_chosen_by_language_are_refused(two_pipelines, options, message):
    done = casline("run", "in", "-p", "en.yaml", *options)
    assert done.status != 0 and message in done.err


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


class RecordsBlasThreads(Annotator):
    def process(self, document):
        document.metadata["threads"] = str(min(blas_threads()))


def test_annotating_uses_one_blas_thread_and_restores_the_callers_setting(monkeypatch):
    if not blas_threads():
        pytest.skip("NumPy's BLAS has no thread pool that can be limited")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(2, "blas"):
        [document] = Pipeline.of(RecordsBlasThreads()).pipe(["Rain."])
        assert document.metadata["threads"] == "1" and blas_threads() == {2}


@pytest.mark.parametrize("text", ["Das Boot, the BOOT2 für_zzz", "(the) für boot\n😀boot das zzz."])
def test_word_frequencies_add_up_a_texts_words_in_any_case(text):
    weights = {"das": [0, 24], "boot": [8, 16], "the": [40, 0], "für": [0, 32]}
    hashes = word_hashes(list(weights))
    order = hashes.argsort()
    table = np.array(list(weights.values()), np.uint8)[order]
    evidence = WordFrequencies(["en", "de"], hashes[order], table).evidence(text)
    assert evidence == (6, 1, [3, 4], [7, 11])


def test_a_long_text_in_afrikaans_is_not_taken_for_dutch():
    paragraph = (
        "Die regering het gesê dat die nuwe wet nie voor die einde van die jaar in werking sal tree "
        "nie. Dit is moeilik vir die mense van die gemeenskap om te verstaan hoekom hulle so lank "
        "moet wag. Die lêer wat jy gekies het, kan nie op die rekenaar gestoor word nie, omdat die "
        "skyf vol is. Dit is moontlik om die ou weergawe van die program te verwyder, en dit dan "
        "weer te probeer. "
    )
    assert detect_language(paragraph * 8, ["en", "nl"]).language == "af"
