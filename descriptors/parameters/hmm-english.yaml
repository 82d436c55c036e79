# Every parameter of hmm_tagger can stand here; docs/annotators.md lists them.
model: english
order: 3
beam: 500
# The treebank's quotes are straight, but a curly one tells its side.
patterns: {"[“‘]": "``", "”": "''"}
