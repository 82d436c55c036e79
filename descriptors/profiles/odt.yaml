description: The content of an OpenDocument text
text: ["body text"]
skip: [tracked-changes, annotation, note-citation, table-of-content, sequence-decls, "frame title",
  "frame desc", binary-data, forms]
blocks: [p, list-item, table-cell]
headings: [h]
notes: [note, frame]
lines: [line-break]
spaces: [s, tab]
