description: Stuttgart-Tübingen tags (STTS), for German
layer: pos
language: de
tags:
  "$(": punctuation within a sentence, such as a bracket or a quotation mark
  "$,": comma
  "$.": mark that ends a sentence
  ADJA: adjective before its noun
  ADJD: adjective as a predicate or an adverb
  ADV: adverb
  APPO: postposition, as in "zufolge"
  APPR: preposition
  APPRART: preposition fused with an article, as in "zum"
  APZR: second half of a circumposition, as in "von jetzt an"
  ART: article
  CARD: cardinal number
  FM: word of another language
  ITJ: interjection
  KOKOM: the "als" or "wie" of a comparison
  KON: conjunction that joins equals, as in "und"
  KOUI: conjunction before an infinitive with "zu", as in "um"
  KOUS: conjunction that opens a subordinate clause, as in "weil"
  NE: proper noun
  NN: common noun
  PAV: pronominal adverb, as in "dafür"
  PROAV: pronominal adverb, as in "dafür"
  PDAT: demonstrative before a noun
  PDS: demonstrative in place of a noun
  PIAT: indefinite pronoun before a noun, as in "kein"
  PIDAT: indefinite pronoun beside an article, as in "die beiden"
  PIS: indefinite pronoun in place of a noun, as in "man"
  PPER: personal pronoun
  PPOSAT: possessive before a noun
  PPOSS: possessive in place of a noun
  PRELAT: relative pronoun before a noun, as in "dessen"
  PRELS: relative pronoun in place of a noun
  PRF: reflexive pronoun
  PTKA: particle of degree, as in "zu schnell"
  PTKANT: particle that answers, as in "ja"
  PTKNEG: the negation "nicht"
  PTKVZ: separated prefix of a verb
  PTKZU: the "zu" before an infinitive
  PWAT: question word before a noun, as in "welche"
  PWAV: question adverb, as in "warum"
  PWS: question word in place of a noun, as in "wer"
  TRUNC: first part of a shortened compound, as in "An- und Abreise"
  VAFIN: auxiliary verb, finite
  VAIMP: auxiliary verb, imperative
  VAINF: auxiliary verb, infinitive
  VAPP: auxiliary verb, past participle
  VMFIN: modal verb, finite
  VMINF: modal verb, infinitive
  VMPP: modal verb, past participle
  VVFIN: full verb, finite
  VVIMP: full verb, imperative
  VVINF: full verb, infinitive
  VVIZU: full verb, infinitive with "zu" inside
  VVPP: full verb, past participle
  XY: no word, such as a symbol or a code
