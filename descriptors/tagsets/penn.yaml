description: Penn Treebank tags, for English
layer: pos
language: en
tags:
  "$": currency sign, as in $ or £
  "#": number sign
  "''": closing quotation mark
  "``": opening quotation mark
  ",": comma, or a mark that parts a sentence as one does
  ".": mark that ends a sentence
  ":": colon, semicolon or dash
  -LRB-: opening bracket
  -RRB-: closing bracket
  ADD: web or mail address
  AFX: affix that stands apart, as in "mid"
  CC: conjunction that joins equals, as in "and"
  CD: cardinal number
  DT: determiner, as in "the" or "this"
  EX: the "there" of "there is"
  FW: word of another language
  GW: piece of a word that was typed apart
  HYPH: hyphen within a compound
  IN: preposition, or conjunction that opens a clause, as in "in" or "because"
  JJ: adjective
  JJR: adjective, comparative, as in "older"
  JJS: adjective, superlative, as in "oldest"
  LS: marker of a list's item
  MD: modal verb, as in "can"
  NFP: decorative marks, such as a row of stars or a smiley
  NN: noun, singular or mass
  NNS: noun, plural
  NNP: proper noun, singular
  NNPS: proper noun, plural
  PDT: word before a determiner, as in "all the"
  POS: possessive ending, 's
  PRP: personal pronoun, as in "she"
  PRP$: possessive pronoun, as in "her"
  RB: adverb, and "not"
  RBR: adverb, comparative, as in "sooner"
  RBS: adverb, superlative, as in "most"
  RP: particle of a verb, as in "give up"
  SYM: symbol
  TO: the "to" before an infinitive
  UH: interjection, as in "oh"
  VB: verb, base form
  VBD: verb, past tense
  VBG: verb, form in -ing
  VBN: verb, past participle
  VBP: verb, present tense, other than third person singular
  VBZ: verb, present tense, third person singular
  WDT: wh-determiner, as in "which"
  WP: wh-pronoun, as in "who"
  WP$: the possessive "whose"
  WRB: wh-adverb, as in "where"
  XX: word that could not be classed
