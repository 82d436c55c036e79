<?xml version="1.0" encoding="UTF-8"?>
<analysisEngineDescription xmlns="http://uima.apache.org/resourceSpecifier">
  <frameworkImplementation>org.apache.uima.java</frameworkImplementation>
  <primitive>true</primitive>
  <annotatorImplementationName>org.apache.uima.annotator.regex.impl.RegExAnnotator</annotatorImplementationName>
  <analysisEngineMetaData>
    <name>Doses</name>
    <configurationParameters>
      <configurationParameter>
        <name>ConceptFiles</name><type>String</type><multiValued>true</multiValued><mandatory>true</mandatory>
      </configurationParameter>
    </configurationParameters>
    <configurationParameterSettings>
      <nameValuePair><name>ConceptFiles</name><value><array><string>concepts.xml</string></array></value></nameValuePair>
    </configurationParameterSettings>
    <typeSystemDescription><imports><import location="../custom/doses-types.xml"/></imports></typeSystemDescription>
  </analysisEngineMetaData>
</analysisEngineDescription>
