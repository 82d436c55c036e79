# Every parameter of hmm_tagger can stand here; docs/annotators.md lists them.
model: english
order: 3
beam: 500
# The treebank's quotes are all alike, and it has no law reports.
patterns: {"[“‘]": "``", "”": "''", 'v\.': IN}
