description: TEI P4 and P5
roots: [TEI, teiCorpus, TEI.2, teiCorpus.2]
documents: [TEI, TEI.2]
text: [text]
ignore: [teiHeader, index, linkGrp, fs, binaryObject, "g[ref=char:EOLunhyphen]"]
omit:
  deletions: [del, surplus]
  headers and footers: [fw]
  editorial descriptions: [figDesc, desc, incident, kinesic, vocal, graphic, metamark, certainty, spanGrp,
    interpGrp]
  formulas: [formula]
  code: [egXML]
  registers: [listPerson, listPlace, listOrg, listEvent]
  critical apparatus: [witDetail, listWit, "div[type=apparatus]"]
inline: [del, surplus, metamark, certainty, desc]
blocks: [text, front, body, back, div, div0, div1, div2, div3, div4, div5, div6, div7, p, ab, lg, sp, u,
  "u seg", speaker, item, "list label", cell, row, castItem, castGroup, opener, closer, salute, signed,
  dateline, byline, trailer, epigraph, argument, postscript, titlePage, titlePart, docAuthor, docImprint,
  docEdition, imprimatur, "listBibl bibl", biblStruct, entry, set]
headings: [head]
notes: [note, stage, figure]
lines: [l, addrLine]
spaces: [space, gap]
line_ends: [lb, cb, pb]
separators: [milestone, gb]
superscripts: ["hi[rend~=sup]", "hi[rend^=super]", "hi[rend~=superscript]", "hi[rendition~=#sup]",
  "hi[rendition~=simple:superscript]", "[style~=vertical-align:super]", "ref[type=noteAnchor]"]
subscripts: ["hi[rend~=sub]", "hi[rend~=subscript]", "hi[rendition~=#sub]", "hi[rendition~=simple:subscript]"]
links: [ref]
joins: ["lb[break=no]", "pb[break=no]", "cb[break=no]", "milestone[break=no]", "lb[type=inWord]",
  "g[ref=char:EOLhyphen]", "g[ref=char:EOLunhyphen]", "pc[force=weak]"]
verbatim: [eg]
choices: {choice: [corr, reg, expan], app: [lem], subst: [add], rdggrp: [lem]}
tokens: [w, pc]
sentences: [s]
names: {persName: PER, placeName: LOC, orgName: ORG, name: "@type", rs: "@type"}
chunks: {phr: "@type"}
features: {lemma: [lemma], pos: [pos, type], morph: [msd]}
metadata:
  id: ["TEI@xml:id", "TEI.2@id"]
  title: ["titleStmt title[type=main]", "titleStmt title[level=a]", "titleStmt title"]
  author: ["titleStmt author persName", "titleStmt author"]
  date: ["creation date@when", "creation date", "bibl[type=firstEdition] date@when",
    "bibl[type=firstEdition] date", "standOff event[type=print]@when",
    "bibl[type=originalSource] date@when", "bibl[type=originalSource] date",
    "sourceDesc date[type=firstPublication]", "correspAction date@when", "setting date@when",
    "sourceDesc date:not([type=digitalSource] *, [type=printSource] *, [type=unspecified] *)@when",
    "sourceDesc date:not([type=digitalSource] *, [type=printSource] *, [type=unspecified] *)"]
  source_date: ["bibl[type=printSource] date@when", "bibl[type=printSource] date",
    "bibl[type=unspecified] date@when", "bibl[type=unspecified] date"]
  release_date: ["publicationStmt date:not(sourceDesc *)@when", "publicationStmt date:not(sourceDesc *)"]
  language: ["text@xml:lang", "text@lang", "body@xml:lang", "TEI@xml:lang", "langUsage language@ident"]
