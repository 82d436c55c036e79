"""The loop of every run: read, annotate, serialize, store."""

from collections import deque

from ..batch import batches
from ..config.languages import language_of
from ..data.document import Document
from .incremental import IncrementalSink
from .job import IncrementalConsumer, Job, Task, TaskResult
from .sinks import Heartbeat, open_sink

Documents = dict[int, Document]
"""The documents of a batch, by their positions in `Task.items`."""


def run_task(job: Job, task: Task, heartbeat: Heartbeat = lambda index: None) -> TaskResult:
    """Processes and stores a task's documents. One document's failure stops no other."""
    result = TaskResult(progress_bytes=sum(item.progress_bytes for item in task.items))
    with (
        IncrementalSink(job, task, result, heartbeat).opened(job.consumer)
        if isinstance(job.consumer, IncrementalConsumer)
        else open_sink(job, task, result, heartbeat)
    ) as sink:
        queue = deque(_batches_of(task, sink.pending))
        while queue:
            batch = queue.popleft()
            heartbeat(batch[0] if len(batch) == 1 else None)
            documents = _read(job, task, batch, result)
            try:
                documents = _annotate(job, task, documents, result)
                outputs = job.consumer.consume(list(documents.values()))  # serializes or searches
            except Exception as error:
                if len(documents) > 1:  # retry each alone, to find the one that fails
                    queue.extendleft([index] for index in reversed(documents))
                elif documents:
                    result.add_failure(task, next(iter(documents)), error)
                continue
            for (index, document), output in zip(documents.items(), outputs):
                _count(document, task.items[index].place, result)
                sink.store(index, output)
                document.close()
    return result


def _batches_of(task: Task, indexes: list[int]) -> list[list[int]]:
    """Returns the indexes in groups whose documents are small enough to annotate together."""
    if task.one_at_a_time:
        return [[index] for index in indexes]
    return list(batches((index, task.items[index].batch_size) for index in indexes))


def _read(job: Job, task: Task, batch: list[int], result: TaskResult) -> Documents:
    """Returns the batch's documents that could be read, and adds the others to the failures."""
    documents = {}
    for index in batch:
        try:
            documents[index] = task.items[index].read(job.read_options)
        except Exception as error:
            result.add_failure(task, index, error)
    return documents


def _annotate(job: Job, task: Task, documents: Documents, result: TaskResult) -> Documents:
    """Runs the pipeline, and returns the documents but those that it added to the failures."""
    errors = job.pipeline.attempt(list(filter(job.consumer.needs_annotation, documents.values())))
    for index, document in documents.items():
        if document in errors:
            result.add_failure(task, index, errors[document])
    return {index: document for index, document in documents.items() if document not in errors}


def _count(document: Document, place: str, result: TaskResult) -> None:
    """Adds a document's tokens, language, notes and omitted words to the result."""
    result.tokens += document.count("token")
    if language := language_of(document.language):
        result.languages[language] += 1
    result.notes += [(place, note) for note in document.notes]
    if document.omitted:
        result.omitted.append((place, document.omitted))
