description: STTS tags to word classes, as UIMA's GrobMappingTueba gives them
prefixes:
  N: Noun
  V: Verb
  ADJ: Adjective
  P: Pronoun
  KO: Conjunction
  AP: Preposition
  ADV: Adverb
  ART: Article
  ITJ: Interjection
