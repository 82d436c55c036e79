"""The scanners against lxml and `json`, on generated and damaged files.

`NUMBA_BOUNDSCHECK=1 python -m tests.support.scanning COUNT [SEED]`
"""

import json
import random
import sys

from lxml import etree

from casline.pipeline import CaslineError
from casline.pipeline.cas import json_scanner
from casline.pipeline.cas.structures import Structures
from casline.pipeline.cas.xmi_reader import read_xml
from casline.pipeline.files.xml import XMI_NAMESPACE, type_of_tag
from casline.pipeline.typesystem.schema import schema_of

VALUES = [
    "",
    "7",
    "007",
    "a b",
    "é😊",
    "&amp;",
    "&lt;&gt;",
    "&#10;",
    "&#x1F60A;",
    "\t",
    "\r\n",
    ">",
]
DAMAGE = [bytes([byte]) for byte in b"<>/=&;#\"' \n:x0-.!?[]\x00\x01\x7f\x80\xc3\xe2\xed\xf4\xff"]
DAMAGE += [b"]]>", b"&#0;", b"&#xD800;", b"&x;", b"<!-- c -->", b"\xef\xbf\xbe", b"\xc0\x80", b""]
DAMAGE += [b"<![CDATA[a]]>", b' a="1"', b' xmlns:x="u"', b"<?p?>", b"\xed\xa0\x80", b"</x:A>"]
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


def generated(chance):
    def space():
        return chance.choice([" ", " ", " ", "\n  ", "\t"])

    def value():
        return "".join(chance.choices(VALUES, k=chance.randrange(3)))

    body = ""
    for id in range(1, chance.randrange(14)):
        tag, quote = chance.choice(["x:A", "x:AB", "x:Ä"]), chance.choice('""\'')
        names = chance.sample(["a", "ab", "b", "é"], chance.randrange(5))
        body += f'<{tag} xmi:id="{id}"'
        body += "".join(f"{space()}{name}={quote}{value()}{quote}" for name in names)
        children = "".join(f"<c>{value()}</c>" for _ in range(chance.choice([0, 0, 0, 1, 2])))
        body += f">{children}</{tag}>" if children else chance.choice(["/>", " />", f"></{tag}>"])
        body += chance.choice(["", "\n", "\r\n  "])
    head = f'<xmi:XMI xmlns:xmi="{XMI_NAMESPACE}" xmlns:x="http:///x.ecore">'
    return f"{head}{body}</xmi:XMI>".encode(), len(head)


def damaged(data, start, chance):
    for _ in range(chance.choice([0, 1, 1, 2])):
        at = chance.randrange(min(start, len(data) - 1), len(data))
        rest = b"" if chance.random() < 0.05 else data[at + chance.randrange(3) :]
        data = data[:at] + chance.choice(DAMAGE) + rest
    return data


def by_lxml(data):
    try:
        root = etree.fromstring(data, _PARSER)
    except etree.XMLSyntaxError:
        return None
    found = []
    for element in root:
        values = {name: value for name, value in element.items() if "}" not in name}
        texts = [child.text or "" for child in element if child.tag == "c"]
        found.append((element.tag, values, texts))
    return found


def by_scanner(structures, expected):
    """For the features that lxml found. A column of many rows takes another path than one value."""
    numbers = structures.everything[len(structures) - len(expected) :]
    for number, (tag, values, texts) in zip(numbers.tolist(), expected, strict=True):
        assert structures.type_of(number) == type_of_tag(tag) or XMI_NAMESPACE in tag
        for name, value in values.items():
            assert structures.text(number, name) == value
            assert structures.column(numbers.repeat(8), name)[(number - numbers[0]) * 8] == value
        assert "c" in values or (structures.items(number, "c") or []) == texts


def compare(data):
    """Returns whether the scanner took the file by itself."""
    expected, plain = by_lxml(data), Structures.of_plain(data)
    assert plain is None or expected is not None, "the scanner accepts what lxml refuses"
    try:
        structures = read_xml(data, schema_of(None, None))
    except CaslineError as error:
        assert expected is None or "cannot name" in str(error), f"refused: {error}"
        return False
    assert expected is not None, "accepted, though lxml refuses it"
    by_scanner(structures, expected)
    return plain is not None


def generated_json(chance):
    values = [0, -7, 1.25, 1e-9, True, False, None, "", "é😊", 'a"}', "<", [1], {"a": "}"}]
    listed = [
        {"%ID": id, "%TYPE": "x.A"}
        | {name: chance.choice(values) for name in chance.sample(["a", "@b", "#c"], id % 3)}
        for id in range(1, chance.randrange(2, 9))
    ]
    content = {"%FEATURE_STRUCTURES": listed}
    return json.dumps(content, ensure_ascii=False, indent=chance.choice([None, 1])).encode()


def compare_json(data):
    """Each object that the scanner takes as flat must be valid, and hold the same values."""
    objects = json_scanner.scan(data)
    for start, end, type_start, type_end, first, last in objects.rows if objects else ():
        if type_start < type_end:
            pairs = json.loads(
                data[start:end].decode("latin-1"), object_pairs_hook=list, parse_float=str
            )
            spelled = [
                f" {'xmi:id' if key == '%ID' else key.lstrip('@')}="
                f'"{value if isinstance(value, str) else json.dumps(value)}"'
                for key, value in pairs
                if key != "%TYPE"
            ]
            assert "".join(spelled).encode("latin-1") == objects.attributes[first:last].tobytes()
    return objects is not None


def main(count, seed=0):
    chance, taken = random.Random(seed), 0
    for _ in range(count):
        data, start = generated(chance)
        assert compare(data), data
        in_json = generated_json(chance)
        assert compare_json(in_json), in_json
        data, in_json = damaged(data, start, chance), damaged(in_json, 20, chance)
        try:
            taken += compare(data)
            compare_json(in_json)
        except Exception:
            print(data, in_json)
            raise
    print(f"{count} files agree; the scanner took {taken} of the damaged ones")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
