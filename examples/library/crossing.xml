<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
  <teiHeader><fileDesc>
    <titleStmt><title>The Crossing</title></titleStmt>
    <publicationStmt><p>An example.</p></publicationStmt>
    <sourceDesc><p>Born digital.</p></sourceDesc>
  </fileDesc></teiHeader>
  <text xml:lang="en"><body>
    <head>The Crossing</head>
    <p>The <hi rend="italic">last</hi> ferry<note>It ran until nine.</note> left the har-<lb break="no"/>bour.</p>
  </body></text>
</TEI>
