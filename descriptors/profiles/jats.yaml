description: JATS, as in PubMed Central
roots: [article, pmc-articleset]
documents: [article]
text: ["title-group article-title", abstract, body, floats-group]
skip: [ref-list, math, tex-math, disp-formula, label, object-id, graphic, media, alt-text, code,
  "sup xref", "xref sup", "xref[ref-type=fn]", "xref[ref-type=table-fn]"]
blocks: [sec, p, list-item, td, th, caption, term, def, disp-quote, abstract, speaker]
headings: [title, article-title]
notes: [fn, fig, table-wrap, boxed-text, supplementary-material]
lines: [break, verse-line]
verbatim: [preformat]
choices: {alternatives: [table]}
metadata:
  id: ["article-id[pub-id-type=pmc]", "article-id[pub-id-type=pmid]"]
  title: ["title-group article-title"]
  author: ["contrib[contrib-type=author] name", "contrib name"]
  date: ["pub-date@iso-8601-date", "pub-date year"]
  language: ["article@xml:lang"]
