"""WebAnno TSV 3, the tabular format of INCEpTION."""

from ..base import Format, Input, Likeness, deferred, each


def _recognize(source: Input) -> Likeness:
    is_webanno = source.text[:100].lstrip().startswith("#FORMAT=WebAnno")
    return Likeness.CERTAIN if is_webanno else Likeness.NONE


WEBANNO = Format(
    "webanno",
    "WebAnno TSV 3",
    (".webanno.tsv",),
    deferred(__name__, "reader:read_webanno"),
    each(deferred(__name__, "writer:write_webanno")),
    recognize=_recognize,
    aliases=("tsv3",),
)
