"""XMI read with the standard library alone, to check our codec against."""

import gzip
import itertools
import re
from dataclasses import dataclass
from xml.etree import ElementTree

ID = "{http://www.omg.org/XMI}id"
DKPRO = "de.tudarmstadt.ukp.dkpro.core.api."
TOKEN, SENTENCE = f"{DKPRO}segmentation.type.Token", f"{DKPRO}segmentation.type.Sentence"
POS, LEMMA = f"{DKPRO}lexmorph.type.pos.POS", f"{DKPRO}segmentation.type.Lemma"
NAME = f"{DKPRO}ner.type.NamedEntity"
NAMES, CHUNKS, RELATIONS = r"ner\.type\.\w+", r"chunk\.\w+", r"dependency\.\w+"
"""For `Xmi.all`: DKPro's NamedEntity, Chunk and Dependency, each with its subtypes."""
_BLANKS = re.compile("[\t-\r\x1c- \xa0\u1680\u2000-\u200f\u2028-\u202f\u205f-\u206f\u3000]")
_POS_TYPES = "ADJ ADP ADV AUX CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"


@dataclass
class Found:
    type: str
    values: dict

    def __getitem__(self, name):
        return self.values.get(name)

    @property
    def span(self):
        return int(self["begin"]), int(self["end"])


class Xmi:
    def __init__(self, source):
        data = source if isinstance(source, bytes) else source.read_bytes()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        self.by_id, self.members = {}, {}
        for element in ElementTree.fromstring(data):
            uri, _, local = element.tag[1:].partition("}")
            package = uri.removeprefix("http:///").removesuffix(".ecore").replace("/", ".")
            values = dict(element.attrib)
            for child in element:
                values.setdefault(child.tag, []).append(child.get("href", child.text or ""))
            if local == "View":
                self.members[values.get("sofa")] = values.get("members", "").split()
            elif local != "NULL":
                id = values.pop(ID)
                assert id not in self.by_id
                self.by_id[id] = Found(f"{package}.{local}", values)

    def all(self, suffix):
        return [found for found in self.by_id.values() if re.search(rf"\.{suffix}$", found.type)]

    def spans(self, suffix):
        return sorted(found.span for found in self.all(suffix))

    def lost_in(self, other):
        """What this file holds and the other does not."""
        lost = []
        for id, old in self.by_id.items():
            new = other.by_id.get(id)
            if new is None or new.type != old.type:
                lost.append(id)
            else:
                lost += [(id, name) for name, value in old.values.items() if new[name] != value]
        for sofa, members in self.members.items():
            kept = [id for id in other.members.get(sofa, ()) if id in self.by_id]
            lost += [] if kept == members else [("view", sofa)]
        return lost

    def check_inception_rules(self):
        """INCEpTION's CAS Doctor, and DKPro's own conventions."""
        [sofa], [members] = self.all("Sofa"), self.members.values()
        units = sofa["sofaString"].encode("utf-16-le")
        assert sorted(members) == sorted(i for i, found in self.by_id.items() if found is not sofa)
        [header] = self.all("Document(MetaData|Annotation)")
        assert header.type.endswith("MetaData") and header["documentId"]
        assert header.span == (0, len(units) // 2)
        sentences = self.spans("Sentence")
        for spans in (self.spans("Token"), sentences):
            assert all(begin < end for begin, end in spans)
            assert all(a[1] <= b[0] for a, b in itertools.pairwise(spans))
        for found in self.all(rf"(Token|Sentence|POS\w*|Lemma|Stem|{NAMES}|{CHUNKS}|{RELATIONS})"):
            text = units[2 * found.span[0] : 2 * found.span[1]].decode("utf-16-le")
            assert not _BLANKS.match(text[0]) and not _BLANKS.match(text[-1])
            assert all(any(a <= edge <= b for a, b in sentences) for edge in found.span)
        for link, suffix in (("pos", r"POS\w*"), ("lemma", "Lemma"), ("stem", "Stem")):
            linked = [
                (token, self.by_id[token[link]]) for token in self.all("Token") if token[link]
            ]
            assert all(token.span == other.span for token, other in linked)
            assert {id(other) for _, other in linked} == set(map(id, self.all(suffix)))
        for pos in self.all(r"POS_\w+"):
            assert pos["coarseValue"] == pos.type.rpartition("POS_")[2] in _POS_TYPES.split()
        for relation in self.all(RELATIONS):
            assert relation.span == self.by_id[relation["Dependent"]].span
            assert all(self.by_id[relation[end]]["pos"] for end in ("Governor", "Dependent"))


def make(text, body="", members="", version="1.0", sofa="1"):
    """A small XMI file. The prefixes are x, seg, pos, ner, dep, ct, cas and tcas."""
    packages = {
        "cas": "uima.cas",
        "tcas": "uima.tcas",
        "x": "x",
        "seg": f"{DKPRO}segmentation.type",
        "pos": f"{DKPRO}lexmorph.type.pos",
        "ner": f"{DKPRO}ner.type",
        "dep": f"{DKPRO}syntax.type.dependency",
        "ct": "org.apache.ctakes.typesystem.type.syntax",
    }
    spaces = " ".join(
        f'xmlns:{k}="http:///{v.replace(".", "/")}.ecore"' for k, v in packages.items()
    )
    return (
        f'<?xml version="{version}" encoding="UTF-8"?>\n'
        f'<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" {spaces} xmi:version="2.0">\n'
        f'<cas:NULL xmi:id="0"/>\n<cas:Sofa xmi:id="{sofa}" sofaNum="1" sofaID="_InitialView" '
        f'mimeType="text" sofaString="{text}"/>\n{body}\n'
        f'<cas:View sofa="{sofa}" members="{members}"/>\n</xmi:XMI>'
    ).encode()


def span(tag, id, begin, end, rest=""):
    return f'<{tag} xmi:id="{id}" sofa="1" begin="{begin}" end="{end}" {rest}/>\n'


def type_system(*types, imports=""):
    """Each type is a name, a supertype and a dict of features' ranges."""
    body = "".join(
        f"<typeDescription><name>{name}</name><supertypeName>{parent}</supertypeName><features>"
        + "".join(
            f"<featureDescription><name>{k}</name><rangeTypeName>{v}</rangeTypeName></featureDescription>"
            for k, v in features.items()
        )
        + "</features></typeDescription>"
        for name, parent, features in types
    )
    return (
        '<typeSystemDescription xmlns="http://uima.apache.org/resourceSpecifier">'
        f"<imports>{imports}</imports><types>{body}</types></typeSystemDescription>"
    )
