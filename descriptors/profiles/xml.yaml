description: Any other XML or SGML. Elements with no text between them are blocks
guess_blocks: true
documents: [DOC]
skip: [header, teiHeader, metadata, meta, script, style]
blocks: [p, para, paragraph, li, item, td, th, dd, dt]
headings: [title, head, heading, headline, h1, h2, h3, h4]
notes: [note, footnote, fn, transnote]
lines: [br, lb]
verbatim: [pre]
metadata:
  id: [docno, docid, "doc@id"]
  title: [title, headline]
  author: [author, creator]
  date: [date, datetime]
  language: ["@xml:lang"]
