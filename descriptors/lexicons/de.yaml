# What the German lexicon needs beside its forms. The class `LexiconRules` explains the keys.
infinitive: n$
conjugated: t$
capitalizes_nouns: true
joins_compounds: true
paradigm_endings:
  {e: [en, n, st], t: [en, n, e, te], st: [en, t], et: [en], te: [ten, test], ten: [te, test],
   en: [t, st, et], "": [en, st, e], est: [e, en], test: [te], tet: [te]}
prefixes: be ent er ver zer
verbs:
  sein: bin bist ist is sind seid sei seist seien war warst waren wart wäre wär gewesen
  haben: hab habe hast hat hätt
  werden: ward wurde wurden würde würden würd werd worden geworden
  wissen: weiß weiss weißt weisst
  essen: aß ass aßen assen iss isst
  gehören: gehört
  hören: gehört
  gefallen: gefallen gefällt gefiel gefielen
  fallen: gefallen fällt
  mögen: mag möchte möchtest möchten möchtet
  meinen: meine meinen
  denken: gedacht dacht dachte dachtest dachten dachtet
  raten: riet rät
  bieten: geboten
  bekennen: bekannt
  werfen: warf
  heißen: heiss heisse heissen heisst hiess hiessen
  sehen: sähe sähest sähen sähet
  stehen: gestanden
  gestehen: gestanden
tags_of_verbs: {hören: VVPP}
words:
  PROPN: {Hans: hans, Nils: nils, Mats: mats, Nicolas: nicolas, Siemens: siemens, Reuters: reuters}
  ADJ:
    leise: leise leisen leiser leises leisem
  PRON:
    du: dir dich
    ihr: euch
    es: "'s s"
  DET:
    der: "'s"
    unser: unsre unsrer unsres unsrem unsren unserm unsern
    ein: "'n 'ne 'nen 'nem 'ner ne nen nem ner"
needs_spelling: '[Tt]h|Inn|In$|niß'
spellings:
  - ['(?<=[a-z]{3})I(?=n$|nnen$)', 'i']
  - ["([Tt])h(?=un|u[et]|u$|at(?!c)|ät|an$|eil|ier|ür(?!ing)|ore?[ns]?$|öricht|al(?:e?s?|er)$|äler|rän|euer|eur|um(?:e?s)?$|üm|urm)", "\\1"]
  - ["(?<=[Mm]u|[Mm]ü|[Rr]a|[Rr]ä|[Nn]o|[Nn]ö|[Rr]o|[Rr]ö|[Ww]u|[Ww]ü|lu|lü)th(?=$|e|ig|lich|sel|wend)", t]
  - ["(?<=[Ww][ei]r)th(?=$|e|in|s|voll)", t]
  - ["(?<=ni)ß$", s]
respellings:
  - ['(?<=[Tt])h', '']
  - ['ß', 'ss']
  - ['ss', 'ß']
  - ['ie(?=bs?t|ng|b$)', 'i']
  - ['(?<=[^e])ir(?=t|e)', 'ier']
  - ['(?<=[ea])y', 'i']
  - ['c(?=[aoulrt])', 'k']
  - ['^C(?=[aoulr])', 'K']
  - ['c(?=[eiä])', 'z']
  - ['^C(?=[eiä])', 'Z']
  - ['(?<=[oö])dt', 't']
  - ["([aeo])\\1", "\\1"]
  - ['mmt', 'mt']
  - ['^Ae', 'Ä']
  - ['^Oe', 'Ö']
  - ['^Ue', 'Ü']
  - ['ae', 'ä']
  - ['oe', 'ö']
  - ['ue', 'ü']
  - ['(?<=h)n$', 'en']
  - ['ülf', 'ilf']
genitive_prepositions: >-
  wegen während trotz statt anstatt anstelle seitens zugunsten angesichts aufgrund infolge mithilfe dank bezüglich
  hinsichtlich einschließlich innerhalb außerhalb oberhalb unterhalb jenseits diesseits unweit entlang inmitten
  nördlich südlich östlich westlich
particle_tags: PTKVZ
finite_tags: V.(FIN|IMP)
