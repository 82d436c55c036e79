description: TEI P4 and P5
roots: [TEI, teiCorpus, TEI.2, teiCorpus.2]
documents: [TEI, TEI.2]
text: [text]
skip: [teiHeader, del, surplus, fw, figDesc, desc, incident, kinesic, vocal, index, linkGrp, spanGrp,
  interpGrp, formula, egXML, metamark, witDetail, listPerson, listPlace, listOrg, listEvent, listWit, fs,
  graphic, binaryObject, certainty, "div[type=apparatus]", "g[ref=char:EOLunhyphen]"]
blocks: [text, front, body, back, div, div0, div1, div2, div3, div4, div5, div6, div7, p, ab, lg, sp, u,
  "u seg", speaker, item, "list label", cell, row, castItem, castGroup, opener, closer, salute, signed,
  dateline, byline, trailer, epigraph, argument, postscript, titlePage, titlePart, docAuthor, docImprint,
  docEdition, imprimatur, "listBibl bibl", biblStruct, entry, set]
headings: [head]
notes: [note, stage, figure]
lines: [l, addrLine]
spaces: [lb, cb, space, gap]
joins: ["lb[break=no]", "pb[break=no]", "cb[break=no]", "milestone[break=no]", "lb[type=inWord]",
  "g[ref=char:EOLhyphen]", "g[ref=char:EOLunhyphen]", "pc[force=weak]"]
verbatim: [eg]
choices: {choice: [corr, reg, expan], app: [lem], subst: [add], rdggrp: [lem]}
tokens: [w, pc]
sentences: [s]
names: {persName: PER, placeName: LOC, orgName: ORG, name: "@type", rs: "@type"}
features: {lemma: [lemma], pos: [pos, type], morph: [msd]}
metadata:
  id: ["TEI@xml:id", "TEI.2@id"]
  title: ["titleStmt title[type=main]", "titleStmt title[level=a]", "titleStmt title"]
  author: ["titleStmt author persName", "titleStmt author"]
  date: ["creation date@when", "creation date", "correspAction date@when", "setting date@when",
    "sourceDesc date@when", "sourceDesc date", "publicationStmt date@when", "publicationStmt date"]
  language: ["text@xml:lang", "text@lang", "body@xml:lang", "TEI@xml:lang", "langUsage language@ident"]
