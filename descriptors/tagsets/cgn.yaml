description: The parts of CGN tags, for Dutch
layer: pos
language: nl
tags:
  ADJ: adjective
  BW: adverb
  LET: punctuation
  LID: article
  N: noun
  SPEC: special token
  TSW: interjection
  TW: numeral
  VG: conjunction
  VNW: pronoun
  VZ: preposition
  WW: verb
  "1": first person
  "2": second person
  "2b": second person, polite
  "2v": second person, familiar
  "3": third person
  "3m": third person, male
  "3o": third person, not of a human
  "3p": third person, of a human
  "3v": third person, female
  persoon: any person
  aanw: demonstrative
  adv-pron: adverbial
  afgebr: broken off
  afk: abbreviation
  agr: agrees with its noun
  basis: base form
  bep: definite
  betr: relative
  bez: possessive
  bijz: special case
  comp: comparative
  dat: dative
  deeleigen: part of a name
  det: determiner
  dial: dialect
  dim: diminutive
  eigen: proper
  enof: and-or
  ev: singular
  evf: singular feminine
  evmo: singular masculine or neuter
  evon: singular neuter
  evz: singular common
  excl: exclamative
  fem: feminine
  fin: after its complement
  gen: genitive
  genus: any gender
  getal: any number
  grad: gradable
  hoofd: cardinal
  inf: infinitive
  init: before its complement
  masc: masculine
  met-e: ending in -e
  met-s: ending in -s
  met-t: ending in -t
  meta: mentioned, not used
  mv: plural
  mv-n: plural in -n
  nadr: stressed
  neven: coordinating
  nom: used as a noun
  nomin: nominative
  obl: object form
  od: present participle
  onbep: indefinite
  onder: subordinating
  onz: neuter
  pers: personal
  postnom: after its noun
  pr: personal or reflexive
  prenom: before its noun
  pron: in place of a noun
  pv: finite
  conj: subjunctive
  rang: ordinal
  recip: reciprocal
  red: reduced
  refl: reflexive
  rest: other than singular neuter
  rest3: third person, other than singular neuter
  soort: common
  stan: standard case
  sup: superlative
  symb: symbol
  tgw: present tense
  vb: interrogative or relative
  vd: past participle
  verl: past tense
  versm: fused with an article
  vol: full form
  vrag: interrogative
  vreemd: foreign
  vrij: stands free
  zijd: common gender
  zonder: no ending
  zonder-n: without -n
