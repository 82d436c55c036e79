description: The British National Corpus
roots: [bncDoc]
extends: tei
text: [wtext, stext]
tokens: [c]
features: {lemma: [hw], pos: [c5]}
metadata: {id: ["bncDoc@xml:id"]}
