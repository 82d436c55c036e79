import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.regex.Pattern;
import javax.xml.transform.OutputKeys;
import org.apache.uima.UimaContext;
import org.apache.uima.analysis_component.CasAnnotator_ImplBase;
import org.apache.uima.analysis_engine.AnalysisEngineProcessException;
import org.apache.uima.cas.CAS;
import org.apache.uima.cas.TypeSystem;
import org.apache.uima.cas.impl.XmiCasDeserializer;
import org.apache.uima.cas.impl.XmiCasSerializer;
import org.apache.uima.resource.ResourceInitializationException;
import org.apache.uima.util.TypeSystemUtil;
import org.apache.uima.util.XMLSerializer;
import org.xml.sax.SAXException;

/**
 * Hands the CAS to a running {@code casline serve}, and fills it again from the answer, which has
 * all that was sent and the new annotations. It needs Java 11 and uimaj-core, and nothing else.
 */
public class CaslineAnnotator extends CasAnnotator_ImplBase {
  /** Control characters, such as a form feed, that only XML 1.1 can hold. */
  private static final Pattern BEYOND_XML_1_0 = Pattern.compile("[\\x01-\\x08\\x0B\\x0C\\x0E-\\x1F]");

  private final HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private HttpRequest.Builder request;
  private String server;
  private String typeSystemJson;

  @Override
  public void initialize(UimaContext context) throws ResourceInitializationException {
    super.initialize(context);
    URI url = URI.create(context.getConfigParameterValue("Url").toString().replaceAll("/*$", "") + "/annotate");
    server = url.getAuthority(); // the path may hold the token, so messages leave it out
    request = HttpRequest.newBuilder(url)
        .header("Content-Type", "application/json")
        .timeout(Duration.ofSeconds((Integer) context.getConfigParameterValue("TimeoutSeconds")));
    String token = System.getenv("CASLINE_TOKEN");
    if (token != null) {
      request.header("Authorization", "Bearer " + token);
    }
  }

  @Override
  public void typeSystemInit(TypeSystem types) throws AnalysisEngineProcessException {
    StringWriter xml = new StringWriter();
    try {
      TypeSystemUtil.typeSystem2TypeSystemDescription(types).toXML(xml);
    } catch (IOException | SAXException error) {
      throw new AnalysisEngineProcessException(error);
    }
    typeSystemJson = jsonString(xml.toString());
  }

  @Override
  public void process(CAS cas) throws AnalysisEngineProcessException {
    byte[] annotated = post("{\"xmi\": " + jsonString(toXmi(cas)) + ", \"typeSystem\": " + typeSystemJson + "}");
    try {
      // Not lenient, so a type that the CAS lacks is an error and not a silent loss.
      XmiCasDeserializer.deserialize(new ByteArrayInputStream(annotated), cas, false);
    } catch (IOException | SAXException error) {
      throw failure("the CAS cannot take casline's answer. Replace CaslineTypes.xml with the file at http://"
          + server + "/v1/typesystem", error);
    }
  }

  /** Returns the whole CAS, with all its views, as XMI. */
  private static String toXmi(CAS cas) throws AnalysisEngineProcessException {
    ByteArrayOutputStream xmi = new ByteArrayOutputStream();
    XMLSerializer serializer = new XMLSerializer(xmi, false);
    String text = cas.getDocumentText();
    if (text != null && BEYOND_XML_1_0.matcher(text).find()) {
      serializer.setOutputProperty(OutputKeys.VERSION, "1.1");
    }
    try {
      new XmiCasSerializer(cas.getTypeSystem()).serialize(cas, serializer.getContentHandler());
    } catch (SAXException error) {
      throw new AnalysisEngineProcessException(error);
    }
    return xmi.toString(UTF_8);
  }

  /** Sends a request to the server, and returns the body of its answer. */
  private byte[] post(String json) throws AnalysisEngineProcessException {
    HttpResponse<byte[]> response;
    try {
      HttpRequest post = request.copy().POST(HttpRequest.BodyPublishers.ofString(json, UTF_8)).build();
      response = client.send(post, HttpResponse.BodyHandlers.ofByteArray());
    } catch (IOException error) {
      throw failure("no answer from " + server + ". Start `casline serve`, or correct the parameter Url", error);
    } catch (InterruptedException error) {
      Thread.currentThread().interrupt();
      throw new AnalysisEngineProcessException(error);
    }
    if (response.statusCode() != 200) {
      throw failure("casline answered " + response.statusCode() + ": " + new String(response.body(), UTF_8), null);
    }
    return response.body();
  }

  private static AnalysisEngineProcessException failure(String message, Exception cause) {
    return new AnalysisEngineProcessException(new IOException(message, cause));
  }

  /** Returns a text as a JSON string, with its quotes. */
  private static String jsonString(String text) {
    StringBuilder json = new StringBuilder("\"");
    for (char character : text.toCharArray()) {
      if (character == '"' || character == '\\') {
        json.append('\\').append(character);
      } else if (character < ' ') {
        json.append(String.format("\\u%04x", (int) character));
      } else {
        json.append(character);
      }
    }
    return json.append('"').toString();
  }
}
