define:
  name: '[upos="PROPN"]+'
  opening: '[pos="DT|PRP\$"] | ([pos="DT"]? [upos="NOUN"] | name) [pos="POS"]'
  helpers: '([upos="AUX"] [pos="RB"]*)*'
phases:
  - - match: 'opening? [upos="ADJ|NUM"]* [upos="NOUN"]* head:[upos="NOUN"] | name | [pos="PRP"]'
      layer: group
      features: {value: noun, head: $head.lemma}
    - match: 'helpers [lemma="be"] [pos="RB"]* head:[pos="VBN"]'
      layer: group
      features: {value: passive, head: $head.lemma}
    - match: 'helpers head:[upos="VERB|AUX"]'
      layer: group
      features: {value: active, head: $head.lemma}
    - match: '[pos="TO"] helpers head:[upos="VERB|AUX"]'
      layer: group
      features: {value: infinitive, head: $head.lemma}
  - - match: 'who:<group="noun"/> verb:<group="active"/> what:<group="noun"/>'
      layer: clause
      span: verb
      features: {value: $verb.head, Governor: $who, Dependent: $what}
