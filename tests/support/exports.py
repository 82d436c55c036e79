"""Project exports, as INCEpTION lays them out."""

import io
import json
import zipfile

from tests.support.xmi import make, span


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tagged_xmi(tags):
    body = ""
    for number, (begin, end) in enumerate([(0, 4), (5, 9)]):
        body += span("seg:Token", 2 + number, begin, end)
        body += (
            span("pos:POS", 4 + number, begin, end, f'PosValue="{tags[number]}"') if tags else ""
        )
    return make("Dogs bark", body, "2 3 4 5" if tags else "2 3")


def export(versions, states=None):
    """`versions` has the two tags, if any, that each user gave the one document."""
    listed = [{"name": "d.txt", "user": u, "state": s} for u, s in (states or {}).items()]
    members = {"exportedproject.json": json.dumps({"annotation_documents": listed})}
    for user, tags in versions.items():
        folder = "curation" if user == "CURATION_USER" else "annotation"
        members[f"{folder}/d.txt/{user}.zip"] = zipped({f"{user}.xmi": tagged_xmi(tags)})
    return members
