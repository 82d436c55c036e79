description: Universal dependency relations
layer: deprel
tags:
  acl: clause that modifies a noun
  advcl: adverbial clause
  advmod: adverb that modifies
  amod: adjective that modifies
  appos: apposition
  aux: auxiliary
  case: preposition or other case marker
  cc: coordinating conjunction
  ccomp: clause as an object
  clf: classifier
  compound: part of a compound
  conj: joined by coordination
  cop: copula
  csubj: clause as a subject
  dep: unspecified
  det: determiner
  discourse: interjection or filler
  dislocated: moved to the edge of the clause
  expl: dummy word
  fixed: part of a fixed expression
  flat: part of a name or date
  goeswith: piece of a word typed apart
  iobj: indirect object
  list: item of a list
  mark: word that opens a clause
  nmod: noun that modifies a noun
  nsubj: subject
  nummod: number that modifies
  obj: object
  obl: noun phrase as an adverbial
  orphan: left by an omitted verb
  parataxis: clause set beside another
  punct: punctuation
  reparandum: slip that is corrected
  root: head of the sentence
  vocative: person addressed
  xcomp: clause without a subject of its own
