<?xml version="1.0" encoding="UTF-8"?>
<analysisEngineDescription xmlns="http://uima.apache.org/resourceSpecifier">
  <frameworkImplementation>org.apache.uima.java</frameworkImplementation>
  <primitive>false</primitive>
  <delegateAnalysisEngineSpecifiers>
    <delegateAnalysisEngine key="first">
      <analysisEngineDescription>
        <frameworkImplementation>org.apache.uima.java</frameworkImplementation>
        <primitive>true</primitive>
        <annotatorImplementationName>RunAggregate$First</annotatorImplementationName>
        <analysisEngineMetaData>
          <name>first</name>
          <typeSystemDescription><types>
            <typeDescription><name>test.Mark</name><supertypeName>uima.tcas.Annotation</supertypeName>
              <features>
                <featureDescription><name>score</name><rangeTypeName>uima.cas.Double</rangeTypeName></featureDescription>
                <featureDescription><name>links</name><rangeTypeName>uima.cas.FSArray</rangeTypeName></featureDescription>
              </features>
            </typeDescription>
            <typeDescription><name>test.Concept</name><supertypeName>uima.cas.TOP</supertypeName>
              <features>
                <featureDescription><name>labels</name><rangeTypeName>uima.cas.StringArray</rangeTypeName></featureDescription>
              </features>
            </typeDescription>
          </types></typeSystemDescription>
        </analysisEngineMetaData>
      </analysisEngineDescription>
    </delegateAnalysisEngine>
    <delegateAnalysisEngine key="casline"><import location="../../../examples/java/CaslineAnnotator.xml"/></delegateAnalysisEngine>
    <delegateAnalysisEngine key="last">
      <analysisEngineDescription>
        <frameworkImplementation>org.apache.uima.java</frameworkImplementation>
        <primitive>true</primitive>
        <annotatorImplementationName>RunAggregate$Last</annotatorImplementationName>
        <analysisEngineMetaData>
          <name>last</name>
        </analysisEngineMetaData>
      </analysisEngineDescription>
    </delegateAnalysisEngine>
  </delegateAnalysisEngineSpecifiers>
  <analysisEngineMetaData>
    <name>Java, casline, Java</name>
    <configurationParameters>
      <configurationParameter>
        <name>Url</name><type>String</type><multiValued>false</multiValued><mandatory>false</mandatory>
        <overrides><parameter>casline/Url</parameter></overrides>
      </configurationParameter>
    </configurationParameters>
    <flowConstraints><fixedFlow><node>first</node><node>casline</node><node>last</node></fixedFlow></flowConstraints>
  </analysisEngineMetaData>
</analysisEngineDescription>
