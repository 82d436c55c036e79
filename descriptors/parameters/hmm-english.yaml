# Every parameter of hmm_tagger can stand here; docs/annotators.md lists them.
model: english
order: 3
beam: 500
