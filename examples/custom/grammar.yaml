lexicon:
  the: DT
  will: MD NN
  back: RB NN VB
  bill: NN VB
patterns:
  '[A-Z]\w+': NNP
  '[.!?]': .
rules:
  - select: VB
    if: [{at: -1, tag: MD}, {at: 1, tag: DT}]
  - remove: VB MD
    if: [{at: -1, tag: DT, careful: true}]
