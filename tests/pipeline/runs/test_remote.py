import os
import shutil
import sys
from pathlib import Path

import fsspec
import pytest

from tests.support.running import (
    EXAMPLES,
    background,
    casline,
    free_port,
    outputs,
    spawned,
    start,
    wait_for,
    write,
)

BIN = Path(sys.executable).parent


def test_dask_gives_the_bytes_of_a_local_run_though_a_worker_is_killed(here):
    distributed = pytest.importorskip("distributed", reason="the extra 'dask' is not installed")
    write({f"in/{n:02}.txt": f"Text number {n} is #here. " * 3000 for n in range(24)})
    shutil.copytree(EXAMPLES / "custom", "own")
    job = ("run", "in", "-p", "own/hashtags.yaml")
    assert casline(*job, "-o", "local").status == 0
    # The scheduler and the worker that survives are threads here, which saves their start-up.
    cluster = distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    address = cluster.scheduler_address
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [BIN / "dask", "worker", address, "--nthreads", 1, "--no-nanny", *quiet]
    with cluster, background(command) as doomed_worker:
        cluster.wait_for_workers(2, timeout=60)
        process = start(*job, "-o", "out", "--scheduler", address)
        wait_for((here / "out/.casline").exists)
        shutil.rmtree("own")  # the workers must have all they need from the job
        wait_for(lambda: list(here.glob("out/*.xmi")) or process.poll() is not None)
        doomed_worker.kill()
        assert process.poll() is None, process.communicate()[1]
        err = process.communicate(timeout=120)[1]
    assert process.returncode == 0, err
    assert outputs("out") == outputs("local")


@pytest.fixture(scope="module")
def s3_server():
    """A mock's storage, and the environment that leads to it."""
    s3fs = pytest.importorskip("s3fs", reason="the extra 's3' is not installed")
    pytest.importorskip("moto", reason="moto is not installed")
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    environment = os.environ | {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": endpoint,
        "FSSPEC_S3_ENDPOINT_URL": endpoint,
    }
    server = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    with background(server, port, env=environment):
        options = {"key": "dummy", "secret": "dummy", "use_listings_cache": False}
        yield s3fs.S3FileSystem(endpoint_url=endpoint, **options), environment


@pytest.fixture
def s3(s3_server, monkeypatch):
    """The same, with this process led to the mock too."""
    storage, environment = s3_server
    for name in [name for name in environment if name.startswith("AWS_")]:
        monkeypatch.setenv(name, environment[name])
    monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": environment["AWS_ENDPOINT_URL"]})
    monkeypatch.setattr(type(storage), "cachable", False)
    return s3_server


def test_s3_in_and_out(here, s3):
    storage, environment = s3
    files = {"in/a/b.txt": "Dogs bark. " * 30_000, "in/r.jsonl": '{"text": "Hi."}'}
    write(files)
    casline("convert", "in", "-o", "local")
    storage.mkdir("bucket")
    storage.pipe({f"bucket/{name}": text.encode() for name, text in files.items()})
    command = ("convert", "s3://bucket/in", "-o", "s3://bucket/out")
    assert "2 written" in spawned(*command, env=environment).err
    assert "2 unchanged" in casline(*command).err
    stored = {name: storage.cat_file(f"bucket/out/{name}") for name in outputs("local")}
    assert stored == outputs("local")


def test_a_mistyped_bucket_is_not_created(here, s3):
    storage, _ = s3
    write({"a.txt": "Hi."})
    done = casline("run", "a.txt", "-o", "s3://mistyped/out")
    assert "no bucket 'mistyped'" in done.err and not storage.exists("mistyped")


def test_credentials_for_one_prefix_are_enough(here, s3, monkeypatch):
    storage, _ = s3
    storage.mkdir("shared")
    storage.pipe({"shared/team/in/sub/a.txt": b"Hi.", "shared/team/in/b.txt": b"Ho."})
    call = type(storage)._call_s3

    async def restricted(self, method, *arguments, **options):
        """As a policy for `team/*`, under which S3 does not even say that a key is missing."""
        if self is storage:
            return await call(self, method, *arguments, **options)
        deleted = [entry["Key"] for entry in options.get("Delete", {}).get("Objects", ())]
        keys = deleted or [options.get("Key") or options.get("Prefix") or ""]
        if not all(key.startswith("team/") for key in keys):
            raise PermissionError("Access Denied")
        try:
            return await call(self, method, *arguments, **options)
        except FileNotFoundError:
            raise PermissionError("Forbidden") from None

    async def restricted_listing(self, bucket, *arguments, prefix="", **options):
        if self is not storage and not prefix.startswith("team/"):
            raise PermissionError("Access Denied")
        async for entry in listing(self, bucket, *arguments, prefix=prefix, **options):
            yield entry

    listing = type(storage)._iterdir
    monkeypatch.setattr(type(storage), "_call_s3", restricted)
    monkeypatch.setattr(type(storage), "_iterdir", restricted_listing)
    command = ("convert", "s3://shared/team/in", "-o", "s3://shared/team/out")
    assert "2 written" in casline(*command).err
    storage.rm("shared/team/in/sub/a.txt")
    assert "1 unchanged" in casline(*command).err
    assert storage.glob("shared/team/out/[!.]*.xmi") == ["shared/team/out/b.txt.xmi"]
    assert not storage.exists("shared/team/out/sub/a.txt.xmi")
    for fields in ("text", "begin"):
        table = ("run", command[1], "-o", "s3://shared/team/out/t.csv", "--fields", fields)
        done = casline(*table, "-p", "segments")
        assert done.status == 0, done.err
    assert storage.cat_file("shared/team/out/t.csv").split() == [b"begin", b"0", b"2"]


@pytest.mark.parametrize(
    ("scheme", "path", "needs", "server"),
    [
        ("ftp", "in/", "pyftpdlib", ["pyftpdlib", "-i", "127.0.0.1", "-p"]),
        ("http", "in", "aiohttp", ["http.server", "-b", "127.0.0.1"]),
    ],
    ids=["ftp", "http"],
)
def test_a_folder_on_a_server_is_read_as_a_local_one(here, scheme, path, needs, server):
    pytest.importorskip(needs, reason=f"{needs} is not installed")
    write({"in/a.txt": "Hi. " * 90_000, "in/sub/b.txt": "Ho.", "in/r.csv": "text\nHa.\n"})
    casline("convert", "in", "-o", "local")
    port = free_port()
    with background([sys.executable, "-m", *server, port], port):
        done = spawned("convert", f"{scheme}://127.0.0.1:{port}/{path}", "-o", "out")
    assert outputs("out") == outputs("local"), done.err
