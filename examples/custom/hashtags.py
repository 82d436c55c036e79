from casline.pipeline import Annotator


class Hashtags(Annotator):
    """Marks hashtags."""

    min_length: int = 2
    requires = ("token",)
    provides = ("hashtag",)

    def feature_types(self):
        return {"hashtag": {"topic": str}}

    def process(self, document):
        found = [t for t in document.tokens if t.text[0] == "#" and len(t.text) > self.min_length]
        spans = [(token.begin, token.end) for token in found]
        document.add("hashtag", spans, topic=[token.text[1:].lower() for token in found])
