<?xml version="1.0" encoding="UTF-8"?>
<analysisEngineDescription xmlns="http://uima.apache.org/resourceSpecifier">
  <frameworkImplementation>org.apache.uima.java</frameworkImplementation>
  <primitive>true</primitive>
  <annotatorImplementationName>CaslineAnnotator</annotatorImplementationName>
  <analysisEngineMetaData>
    <name>casline</name>
    <description>Hands the CAS to a running `casline serve`.</description>
    <configurationParameters>
      <configurationParameter>
        <name>Url</name>
        <description>The server. Its token, if any, is read from the environment variable CASLINE_TOKEN.</description>
        <type>String</type><multiValued>false</multiValued><mandatory>true</mandatory>
      </configurationParameter>
      <configurationParameter>
        <name>TimeoutSeconds</name>
        <description>How long to wait for one document.</description>
        <type>Integer</type><multiValued>false</multiValued><mandatory>true</mandatory>
      </configurationParameter>
    </configurationParameters>
    <configurationParameterSettings>
      <nameValuePair><name>Url</name><value><string>http://127.0.0.1:5000</string></value></nameValuePair>
      <nameValuePair><name>TimeoutSeconds</name><value><integer>600</integer></value></nameValuePair>
    </configurationParameterSettings>
    <typeSystemDescription><imports><import location="CaslineTypes.xml"/></imports></typeSystemDescription>
    <operationalProperties>
      <modifiesCas>true</modifiesCas>
      <multipleDeploymentAllowed>true</multipleDeploymentAllowed>
      <outputsNewCASes>false</outputsNewCASes>
    </operationalProperties>
  </analysisEngineMetaData>
</analysisEngineDescription>
