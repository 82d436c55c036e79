description: The properties of DOCX, ODT and EPUB files
metadata:
  title: [title]
  author: [initial-creator, creator]
  date: [created, creation-date, date]
  language: ["package language"]
