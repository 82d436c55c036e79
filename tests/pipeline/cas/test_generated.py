"""Generated CASes with references, arrays, cycles and views, edited at random. cassis judges."""

import cassis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.documents import read, rewritten

NODE, LEAF, CONCEPT = "x.Node", "x.Leaf", "x.Concept"
TEXTS = {"_InitialView": "a😊c\n<e", "other": "xyz &&"}
ARRAYS = {"tags": "StringArray", "sizes": "IntegerArray", "kids": "FSArray"}
REFERENCES = ("next", "kids")
WORDS = st.text('a <&"é😊\n', max_size=3)
KEYS = st.integers(0, 7)
VALUES = {
    "label": WORDS,
    "weight": st.floats(allow_nan=False, allow_infinity=False),
    "next": KEYS,
    "tags": st.lists(WORDS.filter(bool), max_size=3),
    "sizes": st.lists(st.integers(-9, 9), max_size=3),
    "kids": st.lists(KEYS, max_size=3),
}
STRUCTURES = st.fixed_dictionaries(
    {
        "type": st.sampled_from([NODE, LEAF, CONCEPT]),
        "view": st.sampled_from(list(TEXTS)),
        "span": st.lists(st.integers(0, 6), min_size=2, max_size=2).map(sorted),
    },
    optional=VALUES,
)
SETTINGS = st.one_of(
    [st.tuples(st.just(name), st.none() | values) for name, values in VALUES.items()]
)
EDITS = st.one_of(
    st.tuples(st.just("add"), KEYS, STRUCTURES),
    st.tuples(st.just("remove"), KEYS, st.none()),
    st.tuples(st.just("set"), KEYS, SETTINGS),
)


def declared(shares_arrays):
    types = cassis.TypeSystem()
    for kind in (types.create_type(NODE), types.create_type(CONCEPT, "uima.cas.TOP")):
        types.create_feature(kind, "key", "uima.cas.Integer")
        types.create_feature(kind, "label", "uima.cas.String")
        types.create_feature(kind, "weight", "uima.cas.Double")
        types.create_feature(kind, "next", "uima.cas.TOP")
        for name, array in ARRAYS.items():
            types.create_feature(
                kind, name, f"uima.cas.{array}", multipleReferencesAllowed=shares_arrays
            )
    types.create_type(LEAF, NODE)
    return types


def resolved(name, value, made):
    """Keys become what `made` has for them, and are left out where it has nothing."""
    if name not in REFERENCES or value is None:
        return value
    return made.get(value) if name == "next" else [made[key] for key in value if key in made]


def tidied(model):
    keys = {key: key for key in model}
    return {
        key: {name: resolved(name, value, keys) for name, value in own.items()}
        for key, own in model.items()
    }


def cas_of(model, types):
    cas, made = cassis.Cas(types, sofa_string=TEXTS["_InitialView"]), {}
    cas.create_view("other").sofa_string = TEXTS["other"]
    for key, own in model.items():
        place = {} if own["type"] == CONCEPT else dict(zip(("begin", "end"), own["span"]))
        made[key] = types.get_type(own["type"])(key=key, **place)
        cas.get_view(own["view"]).add(made[key])
    for key, own in model.items():
        for name in own.keys() & VALUES:
            value = resolved(name, own[name], made)
            if name in ARRAYS:
                value = types.get_type(f"uima.cas.{ARRAYS[name]}")(elements=value)
            setattr(made[key], name, value)
    return cas


def summary(own):
    """cassis does not tell an empty array from none."""
    names = ["type", "view", *VALUES] + ([] if own["type"] == CONCEPT else ["span"])
    return {name: own[name] for name in names if own.get(name) not in (None, [])}


def model_of(cas):
    found = {}
    for view in TEXTS:
        for each in cas.get_view(view).select_all_fs():
            own = {"type": each.type.name, "view": view}
            own |= {name: getattr(each, name) for name in VALUES}
            own |= {
                name: list(own[name].elements or ()) for name in ARRAYS if own[name] is not None
            }
            own["next"] = own["next"] and own["next"].key
            own["kids"] = [kid.key for kid in own["kids"] or ()]
            own["span"] = [getattr(each, edge, None) for edge in ("begin", "end")]
            found[each.key] = summary(own)
    return found


def edit(document, model, edits):
    views = [document.view(name) for name in TEXTS]
    made = {s.key: s for view in views for name in (NODE, CONCEPT) for s in view.select(name)}
    for number, (action, key, detail) in enumerate(edits):
        settings = {}
        if action == "add":
            key, view = (8 + number if key in made else key), document.view(detail["view"])
            if detail["type"] == CONCEPT:
                made[key] = view.create(CONCEPT, key=key)
            else:
                [made[key]] = view.add(detail["type"], [detail["span"]], key=key)
            model[key], settings = dict(detail), {n: detail[n] for n in detail.keys() & VALUES}
        elif action == "remove" and key in made:
            document.remove(made.pop(key))
            del model[key]
        elif key in made:
            settings = dict([detail])
        for name, value in settings.items():
            made[key][name], model[key][name] = resolved(name, value, made), value
        model = tidied(model)
    return model


@pytest.mark.parametrize("format", ["xmi", "json"])
@given(st.dictionaries(KEYS, STRUCTURES, max_size=6), st.lists(EDITS, max_size=6), st.booleans())
def test_edits_come_out_as_they_were_made(format, model, edits, shares_arrays):
    types, model = declared(shares_arrays), tidied(model)
    cas = cas_of(model, types)
    source = cas.to_xmi() if format == "xmi" else cas.to_json()
    document = read(source.encode(), f"a.{format}", types.to_xml())
    expected = {key: summary(own) for key, own in edit(document, model, edits).items()}
    # cassis cannot load JSON with several views, so that comes to it through XMI.
    written = rewritten(read(rewritten(document, format), f"a.{format}", types.to_xml()))
    assert model_of(cassis.load_cas_from_xmi(written.decode(), types)) == expected
