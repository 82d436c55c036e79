from itertools import pairwise

from casline import Document
from casline.pipeline import Annotator

CODES = {"aspirin": ["B01AC06", "N02BA01"], "metformin": ["A10BA02"]}


class Doses(Annotator):
    requires = ("token", "sentence")
    provides = ("org.example.Drug", "org.example.Dose", "org.example.HasDose")

    def process(self, document: Document) -> None:
        for sentence in document.sentences:
            for word, number in pairwise(sentence):
                if word.text.lower() in CODES and number.text.isdigit():
                    [drug] = document.add("org.example.Drug", [word])
                    drug.codes = CODES[word.text.lower()]
                    [dose] = document.add("org.example.Dose", [number], amount=int(number.text))
                    document.add("org.example.HasDose", [dose], drug=drug, dose=dose)
