description: Universal word classes
layer: pos
tags:
  ADJ: adjective
  ADP: preposition or postposition
  ADV: adverb
  AUX: auxiliary verb or copula
  CCONJ: conjunction that joins equals
  DET: article or other determiner
  INTJ: interjection
  NOUN: common noun
  NUM: number
  PART: particle, such as one that negates
  PRON: pronoun
  PROPN: proper noun
  PUNCT: punctuation
  SCONJ: conjunction that opens a subordinate clause
  SYM: symbol
  VERB: full verb
  X: other, such as a foreign word or a fragment
