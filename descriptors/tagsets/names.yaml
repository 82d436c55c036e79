description: Kinds of name
layer: name
tags:
  PER: person
  LOC: place
  ORG: organization
  OTH: other name
  MISC: other name
