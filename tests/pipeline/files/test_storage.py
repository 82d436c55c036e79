import fsspec
import pytest

from casline.pipeline.files.storage import open_storage
from tests.support.running import write


def answer(storage, method, path):
    """Returns what a method says of a path, in a form that can be compared, or its error's type."""
    try:
        if method == "ls":
            return sorted(storage.ls(path, detail=False))
        result = getattr(storage, method)(path)
    except OSError as error:
        return type(error)
    return (result["type"], result["size"]) if method == "info" else result


@pytest.mark.parametrize(
    "method", ["exists", "isfile", "isdir", "info", "ls", "cat_file", "unstrip_protocol"]
)
def test_the_local_storage_answers_as_fsspec_does(here, method):
    write({"folder/a::b.txt": "Text.", "folder/.hidden": ""})
    for link, target in {"to-file": "folder/a::b.txt", "to-folder": "folder", "cut": "no"}.items():
        (here / link).symlink_to(target)
    files = [] if method == "ls" else ["folder/a::b.txt", "to-file"]
    for name in ["folder", "folder/", "to-folder", "cut", "missing", "/", *files]:
        storage, path = open_storage(name)
        assert answer(storage, method, path) == answer(fsspec.filesystem("file"), method, path)
