<?xml version="1.0" encoding="UTF-8"?>
<conceptSet xmlns="http://incubator.apache.org/uima/regex">
  <concept name="dose">
    <rules><rule regEx="([\d,]+) mg" matchStrategy="matchAll" matchType="uima.tcas.DocumentAnnotation"/></rules>
    <createAnnotations>
      <annotation type="org.example.Dose">
        <begin group="0"/><end group="0"/>
        <setFeature name="amount" type="Integer">$1</setFeature>
      </annotation>
    </createAnnotations>
  </concept>
</conceptSet>
