import io
import tarfile
import zipfile

from hypothesis import given
from hypothesis import strategies as st

from casline.pipeline.files.archives import archive_writer

NAMES = st.text("ab/. é", min_size=1) | st.integers(98, 102).map(lambda length: "n" * length)
CONTENTS = st.sampled_from([0, 1, 511, 512, 513, 8704, 9216]).map(lambda size: b"x" * size)


@given(st.lists(st.tuples(NAMES, CONTENTS), max_size=4))
def test_a_tar_shard_has_the_bytes_that_tarfile_writes(files):
    ours, theirs = io.BytesIO(), io.BytesIO()
    with archive_writer(ours, "tar") as add, tarfile.open(fileobj=theirs, mode="w") as reference:
        for name, data in files:
            add(name, data)
            member = tarfile.TarInfo(name)
            member.size = len(data)
            reference.addfile(member, io.BytesIO(data))
    assert ours.getvalue() == theirs.getvalue()


@given(st.dictionaries(st.text("abé", min_size=1), CONTENTS | st.binary(), max_size=4))
def test_zlib_unpacks_a_zip_shard(files):
    packed = io.BytesIO()
    with archive_writer(packed, "zip") as add:
        for name, data in files.items():
            add(name, data)
    archive = zipfile.ZipFile(packed)
    assert {name: archive.read(name) for name in archive.namelist()} == files
