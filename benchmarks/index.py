"""The corpus index, on one core. Parts: size, building, rare, duckdb_queries, lists.

The large index is the speed corpus 23 times over, each time with other spellings of its rarest
words. Making it takes minutes, so `INDEX=FOLDER` keeps it between runs. `SLICE=10` makes it a tenth
as large. `lists` compares with the `casline` command that `BASELINE` names, searching XMI.
"""

import os
import re
import resource
import shutil
import time
from collections import Counter
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from common import CASLINE, ROUNDS, WORK, fresh, measure, prepare, run_parts, table

from casline import Corpus
from casline.annotators.corpus.index import CorpusIndex

COPIES = max(23 // int(os.environ.get("SLICE", 1)), 2)
KEPT = Path(os.environ.get("INDEX") or WORK)
RARE = "walrus", "sonnet", "ferry"
COMMON, FOCUS = "time", "author3"


@cache
def speed_corpus():
    return prepare("speed", WORK / "speed")


def command_seconds(*command, rounds=ROUNDS):
    """The least CPU time of a command and its workers. A callable argument is made anew."""
    times = []
    for _ in range(rounds):
        arguments = [part() if callable(part) else part for part in command]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        measure(*arguments)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


def call_seconds(function, rounds=ROUNDS):
    """The least CPU time of a call, and its result."""
    times = []
    for _ in range(rounds):
        started = time.process_time()
        result = function()
        times.append(time.process_time() - started)
    return min(times), result


def write_copies(folder):
    """Writes the changed copies, and returns a table that gives each one of ten authors."""
    texts = {path.name: path.read_text() for path in sorted(speed_corpus().iterdir())}
    word = re.compile(r"[A-Za-z]{4,}")
    counts = Counter(word.findall(" ".join(texts.values())))
    marked = {
        name: word.sub(lambda m: f"{m[0][:2]}\0{m[0][2:]}" if counts[m[0]] == 1 else m[0], text)
        for name, text in texts.items()
    }
    rows = ["document,author,year"]
    for copy in range(COPIES):
        (folder / f"{copy:02}").mkdir(parents=True)
        letters = f"{chr(ord('a') + copy)}o" if copy else ""
        for number, (name, text) in enumerate(marked.items()):
            (folder / f"{copy:02}" / name).write_text(text.replace("\0", letters))
            rows.append(f"{copy:02}/{name},author{number // 20 % 10},{1900 + copy * 4}")
    (WORK / "table.csv").write_text("\n".join(rows))
    return WORK / "table.csv"


@cache
def large_index():
    index = KEPT / "large.index"
    if not (index / "index.manifest").exists():
        metadata = write_copies(WORK / "copies")
        cost = measure(CASLINE, "index", WORK / "copies", "-o", index, "--metadata", metadata)
        table(["Building the large index, s", "Peak MB"], [cost.seconds, round(cost.megabytes)])
        shutil.rmtree(WORK / "copies")
    return index


def parquet_table():
    """A row for each token of the large index, with the columns that the queries read."""
    path, batches, tokens, sentences = KEPT / "tokens.parquet", [], 0, 0
    if path.exists():
        return path
    for segment in CorpusIndex(large_index()).segments():
        numbers, starts = np.arange(segment.size), segment.sentence_starts
        columns = {
            "position": tokens + numbers,
            "sentence": sentences + starts.searchsorted(numbers, "right"),
        }
        authors = segment.spans("text").column("author").take(segment.documents_at(numbers))
        features = {name: segment.column(name, numbers) for name in ("word", "lemma", "upos")}
        for name, column in (features | {"author": authors}).items():
            codes = pa.array(column.codes.astype(np.int32), mask=column.codes < 0)
            columns[name] = pa.array(column.strings.values).take(codes)
        batches.append(pa.table(columns))
        tokens, sentences = tokens + segment.size, sentences + len(starts)
    pq.write_table(pa.concat_tables(batches), path, row_group_size=1 << 20)
    return path


def size():
    index = large_index()
    tokens = Corpus.open(index).tokens
    stored = sum(path.stat().st_size for path in index.rglob("*") if path.is_file())
    table(["Tokens", "MB", "Bytes a token"], [f"{tokens:,}", stored >> 20, stored / tokens])


def building():
    xmi, index = (
        command_seconds(CASLINE, command, speed_corpus(), "-o", lambda: fresh("out"))
        for command in ("run", "index")
    )
    table(["Text to XMI, CPU s", "Text to index, CPU s", "× XMI's time"], [xmi, index, index / xmi])


def first_query_seconds(query):
    """A query's time in a running Python, when its blocks are not yet mapped and checked."""
    corpus = Corpus.open(large_index())
    corpus.search('[lemma="zebra"]')  # which imports pandas, and loads the kernels
    return call_seconds(lambda: corpus.search(query), rounds=1)[0]


def rare():
    sentence = WORK / "sentence.txt"
    sentence.write_text("The old ferry leaves the harbour at noon.")
    tagging, corpus, rows = (
        command_seconds(CASLINE, "run", sentence),
        Corpus.open(large_index()),
        [],
    )
    for lemma in RARE:
        query = f'[lemma="{lemma}"]'
        command = command_seconds(CASLINE, "search", query, large_index())
        first = min(first_query_seconds(query) for _ in range(ROUNDS))
        again, lines = call_seconds(lambda query=query: corpus.search(query), ROUNDS + 1)
        rows.append([lemma, len(lines), command, command / tagging, first * 1e3, again * 1e3])
    table(["Lemma", "Hits", "Command, CPU s", "× tagging", "In Python, ms", "Repeated"], *rows)


PAIRS = """
select a.lemma || ' ' || b.lemma as lemma, count(*) as hits
from (select position, sentence, lemma from tokens where upos = 'ADJ') a
join (select position, sentence, lemma from tokens where upos = 'NOUN') b
  on b.position = a.position + 1 and b.sentence = a.sentence
group by all order by hits desc"""
COLLOCATES = f"""
with nodes as materialized (select position, sentence from tokens where lemma = '{COMMON}'),
pairs as (
  select t.lemma, count(*) as frequency from nodes n join tokens t using (sentence)
  where abs(t.position - n.position) between 1 and 5 group by all),
words as (select lemma, count(*) as total from tokens group by all)
select lemma, frequency, 14 + log2(2 * frequency / (total + (select count(*) from nodes))) as dice
from pairs join words using (lemma) order by dice desc"""
KEYWORDS = f"""
with counts as (
  select lemma, count(*) filter (author = '{FOCUS}') as a, count(*) as total
  from tokens group by all),
sizes as (select sum(a) as m, sum(total) as n from counts)
select lemma, a as frequency, 2 * a * ln(a * n / (total * m)) as keyness
from counts, sizes where a > 0 order by keyness desc"""


def duckdb_queries():
    """Both give a data frame of all rows. DuckDB computes one measure, and casline all."""
    corpus, database = Corpus.open(large_index()), duckdb.connect(config={"threads": 1})
    database.sql(f"create view tokens as from '{parquet_table()}'")
    tasks = {
        "Adjective and noun": (
            PAIRS,
            lambda: corpus.search('[upos="ADJ"] [upos="NOUN"]', count="lemma"),
        ),
        "Collocations": (COLLOCATES, lambda: corpus.collocations(f'[lemma="{COMMON}"]')),
        "Keywords": (KEYWORDS, lambda: corpus.keywords(f'author="{FOCUS}"')),
    }
    rows = []
    for name, (statement, query) in tasks.items():
        theirs, expected = call_seconds(lambda statement=statement: database.sql(statement).df())
        ours, frame = call_seconds(query)
        counts = [dict(zip(result.iloc[:, 0], result.iloc[:, 1])) for result in (expected, frame)]
        assert counts[0] == counts[1], f"{name}: the counts differ from DuckDB's"
        rows.append([name, f"{len(frame):,}", theirs, ours, theirs / ours])
    table(["Task", "Rows", "DuckDB, CPU s", "casline, CPU s", "× DuckDB"], *rows)


def lists():
    index, baseline = fresh("speed.index"), os.environ.get("BASELINE")
    measure(CASLINE, "index", speed_corpus(), "-o", index)
    if baseline:
        measure(baseline, "run", speed_corpus(), "-o", fresh("xmi"))
    rows = []
    for name, query in {"Word list": "[]", "Trigrams": "[] [] []"}.items():
        options = "--count", "word", "--to", "csv"
        ours = command_seconds(CASLINE, "search", query, index, *options)
        command = baseline, "search", query, WORK / "xmi", *options
        before = command_seconds(*command, rounds=1) if baseline else float("nan")
        rows.append([name, before, ours, before / ours])
    table(["List", "Baseline on XMI, CPU s", "Index, CPU s", "× baseline"], *rows)


run_parts(size, building, rare, duckdb_queries, lists)
