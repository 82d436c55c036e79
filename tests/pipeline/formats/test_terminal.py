from casline import Document


def test_long_morphological_features_push_no_column_out_of_line(here):
    document = Document.from_words(["Grace", "left"])
    document.tokens.put("morph", [None, "Mood=Ind|Number=Sing|Person=3|Tense=Past|VerbForm=Fin"])
    document.add("name", [(0, 5)], value="PER")
    document.write("a.table")
    _, header, first, second = (here / "a.table").read_text().strip().splitlines()
    assert header.index("name") == first.index("B-PER") == second.index(" O") + 1
