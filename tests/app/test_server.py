import contextlib
import json
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.running import ROOT, casline, wait_for, write
from tests.support.serving import request, segmented, sent, serving
from tests.support.xmi import LEMMA, NAME, POS, Xmi, make, span

DOGS = segmented("Dogs bark.")
TOKEN = "a-secret-of-some-length"


def test_annotate_takes_text_or_xmi_and_gives_each_format(server):
    Xmi(server.send("/annotate", "Hi 😊 Bo.")[1]).check_inception_rules()
    source = make("Dogs bark.", span("x:S", 2, 0, 4), "2")
    for body in (source, {"xmi": source.decode()}):
        assert Xmi(source).lost_in(Xmi(server.send("/annotate", body)[1])) == []
    assert b"1\tDogs\tdog\tNOUN" in server.send("/annotate?to=conllu", {"text": "Dogs bark."})[1]
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    assert (
        json.loads(server.send("/annotate?to=jsonl", '{"text": "Hi"}', as_curl)[1])["text"] == "Hi"
    )
    assert "%VIEWS" in json.loads(server.send("/annotate?to=json", "Hi")[1])
    latin = server.send(
        "/annotate?to=jsonl",
        "café".encode("latin-1"),
        {"Content-Type": "text/plain; charset=latin-1"},
    )
    assert json.loads(latin[1])["text"] == "café"
    assert {"/annotate", "/health", "/inception/train"} <= set(
        json.loads(server.send("/openapi.json")[1])["paths"]
    )


def test_suggestions_lie_on_the_given_tokens(server):
    found = server.suggestions(DOGS)
    assert [place for place, _ in found] == [(0, 4), (5, 9), (9, 10)] and found[0][1] == "NNS"
    assert server.suggestions(DOGS, POS, "coarseValue")[0] == ((0, 4), "NOUN")
    assert server.suggestions(DOGS, LEMMA, "value")[0] == ((0, 4), "dog")
    assert server.suggestions(segmented("We flew to Houston."), NAME, "value") == [
        ((11, 18), "LOC")
    ]
    assert (
        server.suggestions(DOGS, NAME, "identifier")
        == server.suggestions(DOGS, "x.Own", "kind")
        == []
    )


@pytest.mark.parametrize(
    ("project", "text", "layer", "feature", "label"),
    [
        (11, "The dog is in the house.", POS, "PosValue", ("pos:POS", 11, 13, "RP")),
        (12, "The dog is in the house.", POS, "coarseValue", ("pos:POS", 4, 7, "PROPN")),
        (13, "Dogs bark.", POS, "PosValue", ("pos:POS", 0, 4, "substantive")),
        (14, "Dogs bark.", LEMMA, "value", ("seg:Lemma", 0, 4, "canine")),
        (15, "We flew to Houston.", NAME, "value", ("ner:NamedEntity", 11, 18, "PER")),
        (16, "Take red wine daily.", "x.Drug", "kind", ("x:Drug", 5, 13, "tonic")),
    ],
    ids=["fine tag", "universal tag", "new tag", "lemma", "named entity", "custom layer"],
)
def test_a_correction_changes_the_next_suggestion_of_that_project_alone(
    server, project, text, layer, feature, label
):
    tag, begin, end, value = label
    before = server.suggestions(segmented(text), layer, feature, project)
    assert ((begin, end), value) not in before
    server.teach(
        segmented(text, (tag, begin, end, f'{feature}="{value}"')), layer, feature, project
    )
    assert ((begin, end), value) in server.suggestions(segmented(text), layer, feature, project)
    assert server.suggestions(segmented(text), layer, feature, project + 100) == before


def corrected(tag):
    return segmented("Dogs bark.", ("pos:POS", 5, 9, f'PosValue="{tag}"'))


def with_lemma(lemma):
    """A correction that is learned at once, where one of a POS tag takes seconds."""
    return segmented("Dogs bark.", ("seg:Lemma", 0, 4, f'value="{lemma}"'))


def test_no_annotator_is_offered_anothers_labels(server):
    untaught = server.suggestions(DOGS, LEMMA, "value", 20)
    server.teach(with_lemma("canine"), LEMMA, "value", 20, "ann")
    server.teach(with_lemma("hound"), LEMMA, "value", 20, "ben")
    assert ((0, 4), "canine") in server.suggestions(DOGS, LEMMA, "value", 20, "ann")
    assert ((0, 4), "hound") in server.suggestions(DOGS, LEMMA, "value", 20, "ben")
    assert server.suggestions(DOGS, LEMMA, "value", 20, "cat") == untaught


def test_recommenders_trained_back_to_back_all_answer_straight_after(server):
    targets = [
        ("pos:POS", POS, "PosValue"),
        ("seg:Lemma", LEMMA, "value"),
        ("x:Own", "x.Own", "kind"),
    ]

    def work(user, targets):
        for tag, layer, feature in targets:
            labelled = segmented("Dogs bark.", (tag, 0, 4, f'{feature}="{user}"'))
            server.teach(labelled, layer, feature, 21, user)
        return [
            server.suggestions(DOGS, layer, feature, 21, user)[0] for _, layer, feature in targets
        ]

    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(work, ["ann", "ben"], [targets, targets[1:]]))
    assert found == [[((0, 4), "ann")] * 3, [((0, 4), "ben")] * 2]


def test_a_training_request_may_be_larger_than_any_other(server):
    padded = with_lemma("canine").replace(b"</xmi:XMI>", b" " * (9 << 20) + b"</xmi:XMI>")
    body = request(LEMMA, "value", 22, documents=[sent(padded)] * 8)
    assert server.send("/inception/train", body)[0] == 204
    assert ((0, 4), "canine") in server.suggestions(DOGS, LEMMA, "value", 22)


def test_labels_may_be_arrays(server):
    text, array = "Take red wine daily.", "uima.cas.StringArray"
    labelled = segmented(text, ("x:Drug", 5, 13, "KINDS")).replace(
        b"KINDS/>", b"><kinds>a b</kinds><kinds>c</kinds></x:Drug>"
    )
    training = request("x.Drug", "kinds", 23, array, documents=[sent(labelled)])
    assert server.send("/inception/train", training)[0] == 204
    asking = request("x.Drug", "kinds", 23, array, document=sent(segmented(text)))
    answer = json.loads(server.send("/inception/predict", asking)[1])["document"]
    [drug] = Xmi(answer.encode()).all("Drug")
    assert (drug.span, drug["kinds"]) == ((5, 13), ["a b", "c"])


def test_a_link_feature_is_plainly_declined(server):
    asking = request("x.Event", "agent", 1, "uima.tcas.Annotation", document=sent(DOGS))
    status, body = server.send("/inception/predict", asking)
    assert status == 400 and b"is a link" in body


@pytest.fixture(scope="module")
def restarted(server, server_state, tmp_path_factory):
    """A second server on a released state folder, with a model that the first has trained, twice."""
    folder = tmp_path_factory.mktemp("restarted")
    state = shutil.copytree(ROOT / "tests/fixtures/v1/state", folder / "state")
    server.teach(corrected("JJ"), project=31)
    server.suggestions(DOGS, project=31)  # waits for the training
    for project in (31, 32):
        shutil.copytree(server_state / "project-31", state / f"project-{project}")
    with open(folder / "log", "w") as log, serving(state, stderr=log) as client:
        yield client, folder


def test_a_trained_model_survives_a_restart(restarted):
    client, _ = restarted
    assert ((5, 9), "JJ") in client.suggestions(DOGS, project=31)


def test_a_state_file_of_no_user_answers_only_requests_of_no_user(server, restarted):
    client, _ = restarted
    assert ((5, 9), "N") in client.suggestions(DOGS, user=None)
    assert client.suggestions(DOGS) == server.suggestions(DOGS, project=23)


def test_the_pipeline_answers_for_a_damaged_state_file_and_the_log_names_it(server, restarted):
    client, folder = restarted
    [path] = folder.glob("state/project-32/**/*.model")
    path.write_bytes(b"PK")
    assert client.suggestions(DOGS, project=32) == server.suggestions(DOGS, project=23)
    assert path.name in (folder / "log").read_text()


def test_a_layer_of_single_tokens_gets_a_suggestion_for_each_token(server):
    text = "Take red wine daily."
    server.teach(segmented(text, ("x:Drug", 5, 13, 'kind="tonic"')), "x.Drug", "kind", 24)
    asking = request("x.Drug", "kind", 24, document=sent(segmented(text)))
    asking["metadata"]["anchoringMode"] = "singleToken"
    answer = json.loads(server.send("/inception/predict", asking)[1])["document"]
    assert [drug.span for drug in Xmi(answer.encode()).all("Drug")] == [(5, 8), (9, 13)]


def test_text_after_the_last_annotation_is_not_trained_on(server):
    text = "Take red wine daily. " * 12
    server.teach(segmented(text, ("x:Drug", 5, 13, 'kind="tonic"')), "x.Drug", "kind", 25)
    assert len(server.suggestions(segmented(text), "x.Drug", "kind", 25)) == 12


def test_javas_http_client_is_understood(server, java, here):
    write(
        {
            "body.json": json.dumps(request(POS, "PosValue", document=sent(DOGS))),
            "Ask.java": """import java.net.*; import java.net.http.*; import java.nio.file.*;
            public class Ask { public static void main(String[] a) throws Exception {
              var request = HttpRequest.newBuilder(URI.create(a[0])).header("Content-Type", "application/json")
                  .POST(HttpRequest.BodyPublishers.ofString(Files.readString(Path.of("body.json")))).build();
              System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
            }}""",
        }
    )
    done = subprocess.run(
        [
            "java",
            "-XX:TieredStopAtLevel=1",
            "Ask.java",
            f"http://127.0.0.1:{server.port}/inception/predict",
        ],
        capture_output=True,
    )
    write(
        {
            "reply.xmi": json.loads(done.stdout)["document"],
            "types.xml": request(POS, "PosValue")["typeSystem"],
        }
    )
    assert [
        row["text"] for row in java.annotations("types.xml", "reply.xmi") if row["type"] == POS
    ] == ["Dogs", "bark", "."]


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "cause"),
    [
        ("/health", None, {"Host": "other.example"}, 403, "Host"),
        ("/annotate", "Hi", {"Origin": "http://other.example"}, 403, "other sites"),
        ("/annotate", "Hi", {"Origin": "null"}, 403, "other sites"),
        ("/annotate", "Hi", {"Content-Length": "99999999"}, 413, "64 MB"),
        pytest.param("/annotate", "a" * 2_000_001, {}, 413, "characters", id="long"),
        ("/annotate", make("Hi")[:-9], {}, 400, "not well-formed"),
        ("/annotate", {"text": "Hi", "pipeline": "a.yaml"}, {}, 422, "pipeline"),
        ("/annotate", "{", {"Content-Type": "application/json"}, 422, "JSON"),
        ("/annotate?to=pdf", "Hi", {}, 422, "xmi"),
        ("/inception/predict", {}, {}, 422, "typeSystem"),
        ("/inception/predict", request(POS, "nothing", document=sent(DOGS)), {}, 400, "no feature"),
        (
            "/inception/train",
            request(POS, "PosValue", documents=[sent(b"<")]),
            {},
            400,
            "document 1",
        ),
    ],
)
def test_refusals_name_their_cause(server, path, body, headers, status, cause):
    answer = server.send(path, body, headers)
    assert answer[0] == status and cause in json.loads(answer[1])["detail"]


def test_too_many_requests_at_once_get_503(server):
    with contextlib.ExitStack() as stack:
        for _ in range(64):
            link = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            link.sendall(b"POST /annotate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
        wait_for(lambda: server.send("/health")[0] == 503)
    wait_for(lambda: server.send("/health")[0] == 200)


def test_small_documents_pass_a_big_one(server):
    with ThreadPoolExecutor(3) as threads:
        big = [
            threads.submit(server.send, "/annotate?to=conllu", f"Word{n} is here. " * 40_000)
            for n in range(3)
        ]
        wait_for(lambda: any(each.done() for each in big))
        assert server.send("/annotate", "Hi.")[0] == 200 and not all(each.done() for each in big)


def test_another_address_needs_a_token_which_stays_out_of_the_log(server, here):
    assert "needs a token" in casline("serve", "--host", "0.0.0.0").err
    with (
        open("log", "w") as log,
        serving("state", "--token", TOKEN, stdout=log, stderr=log) as guarded,
    ):
        assert guarded.send("/health")[0] == guarded.send(f"/{TOKEN}x/health")[0] == 401
        assert guarded.send("/health", None, {"Authorization": f"Bearer {TOKEN}"})[0] == 200
        assert (
            guarded.send(
                f"/{TOKEN}/inception/predict", request(POS, "PosValue", document=sent(DOGS))
            )[0]
            == 200
        )
        wait_for(lambda: "/inception/predict 200" in (here / "log").read_text())
    assert TOKEN not in (here / "log").read_text()


def test_suggested_lemmas_are_the_pipelines(server, english):
    text = "She takes notes and makes what he has."
    suggested = server.suggestions(segmented(text), LEMMA, "value", 70)
    assert [lemma for _, lemma in suggested] == [token.lemma for token in english(text).tokens]


def test_one_unknown_tag_does_not_replace_the_tagset(server):
    server.teach(segmented("They book it.", ("pos:POS", 5, 9, 'PosValue="VBPP"')), project=71)
    assert server.suggestions(DOGS, project=71) == server.suggestions(DOGS, project=72)
