"""The server on the loopback address. Parts: load, predict, largest."""

import http.client
import json
import re
import socket
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cassis
import psutil
from common import CASLINE, DATA, WORK, best_of, prepare, run_parts, table

from casline.app.server.annotating import MAX_TEXT_CHARACTERS
from casline.pipeline import Document, Pipeline

CLIENTS, SECONDS = 16, 60
DKPRO = "de.tudarmstadt.ukp.dkpro.core.api."
POS, TOKEN = f"{DKPRO}lexmorph.type.pos.POS", f"{DKPRO}segmentation.type.Token"
WORDS = " ".join(p.read_text() for p in sorted(prepare("speed", WORK / "speed").iterdir())).split()


def post(path, body, kind):
    link = http.client.HTTPConnection("127.0.0.1", PORT, timeout=120)
    link.request("POST", path, body, {"Content-Type": kind})
    response = link.getresponse()
    return response.status, response.read()


def predict_request():
    """1,000 words, with the type system of a real INCEpTION project."""
    types = cassis.load_typesystem(DATA / "xmi/inception/relations-crlf/TypeSystem.xml")
    types.create_feature(POS, "inception_internal_predicted", "uima.cas.Boolean")
    types.create_feature(POS, "PosValue_score", "uima.cas.Double")
    segmenter = Pipeline.of("whitespace_tokenizer", "sentence_splitter")
    segmenter(" ".join(WORDS[300_000:301_000])).write(WORK / "a.xmi")
    document = {"xmi": (WORK / "a.xmi").read_text(), "documentId": 1, "userId": "ann"}
    metadata = {"layer": POS, "feature": "PosValue", "projectId": 1}
    return json.dumps(
        {"typeSystem": types.to_xml(), "document": document, "metadata": metadata}
    ).encode()


def load():
    deadline, request = time.monotonic() + SECONDS, predict_request()

    def client(number):
        results = []
        while (started := time.monotonic()) < deadline:
            at = (number + CLIENTS * len(results)) * 1000 % len(WORDS)
            if len(results) % 4 == 3:
                status, _ = post("/inception/predict", request, "application/json")
            else:
                status, _ = post(
                    "/annotate", " ".join(WORDS[at : at + 1000]).encode(), "text/plain"
                )
            results.append((status, time.monotonic() - started))
        return results

    with ThreadPoolExecutor(CLIENTS) as threads:
        running, sizes = [threads.submit(client, number) for number in range(CLIENTS)], []
        for _ in range(6):
            time.sleep(SECONDS / 6)
            sizes.append(round(psutil.Process(SERVER.pid).memory_info().rss / 2**20))
    results = [result for future in running for result in future.result()]
    errors, median = (
        sum(status != 200 for status, _ in results),
        statistics.median(s for _, s in results),
    )
    table(
        ["Requests", "Errors", "Median, s", "MB every 10 s"], [len(results), errors, median, sizes]
    )


def predict():
    request = predict_request()
    tags = [token.pos for token in Pipeline.load("english")(Document.read(WORK / "a.xmi")).tokens]

    def with_cassis():
        """Only its reading and writing: it gets the tags for nothing, and no HTTP."""
        sent = json.loads(request)
        types = cassis.load_typesystem(sent["typeSystem"])
        cas, kind = cassis.load_cas_from_xmi(sent["document"]["xmi"], types), types.get_type(POS)
        for token, tag in zip(cas.select(TOKEN), tags):
            marks = {"PosValue_score": 1.0, "inception_internal_predicted": True}
            cas.add(kind(begin=token.begin, end=token.end, PosValue=tag, **marks))
        json.dumps({"document": cas.to_xmi()})

    assert post("/inception/predict", request, "application/json")[0] == 200
    ours = best_of(30, lambda: post("/inception/predict", request, "application/json"))
    theirs = best_of(10, with_cassis)
    table(["casline, ms", "cassis, ms", "× cassis"], [1000 * ours, 1000 * theirs, theirs / ours])


def largest():
    """The server's peak so far, after each request. Marks and spaces make the most annotations."""
    prose, status = " ".join(WORDS)[:MAX_TEXT_CHARACTERS], Path(f"/proc/{SERVER.pid}/status")
    xmi = post("/annotate", prose[:750_000].encode(), "text/plain")[1]
    bodies = {"Prose": prose.encode(), "`A! A! A!`": b"A! " * (MAX_TEXT_CHARACTERS // 3)}
    rows = []
    for name, body in (bodies | {f"XMI of {len(xmi) / 1e6:.0f} MB": xmi}).items():
        for to in ("xmi", "json", "jsonl", "conllu"):
            started, kind = time.perf_counter(), "text/plain" if name in bodies else "text/xml"
            assert post(f"/annotate?to={to}&confidence=true", body, kind)[0] == 200
            peak = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) // 1024
            rows.append([name, to, time.perf_counter() - started, peak])
    table(["Request", "To", "Seconds", "Peak MB so far"], *rows)


with socket.create_server(("127.0.0.1", 0)) as probe:
    PORT = probe.getsockname()[1]
with (WORK / "log").open("w") as log:
    SERVER = subprocess.Popen([CASLINE, "serve", "--port", str(PORT)], cwd=WORK, stderr=log)
try:
    while "serving on" not in (WORK / "log").read_text() and SERVER.poll() is None:
        time.sleep(0.1)
    run_parts(predict, load, largest)
finally:
    SERVER.kill()
