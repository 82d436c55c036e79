// Loads XMI files strictly with Apache UIMA, for as long as requests come, so that the tests need
// one JVM. A request is a line of tab-separated fields: "load" or "list", a type system, and a file.
// For "list", each indexed annotation gets a line: view, type, begin, end, and its text in Base64.
// The answer's last line is "ok", or "error" and the exception.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.util.Base64;
import org.apache.uima.UIMAFramework;
import org.apache.uima.cas.CAS;
import org.apache.uima.cas.impl.XmiCasDeserializer;
import org.apache.uima.cas.text.AnnotationFS;
import org.apache.uima.util.*;

public class XmiLoader {
  static final PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);

  public static void main(String[] arguments) throws IOException {
    var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    CAS cas = null;
    for (String line; (line = requests.readLine()) != null; ) {
      String[] fields = line.split("\t");
      try (InputStream xmi = new FileInputStream(fields[2])) {
        // An empty field stands for the last request's type system.
        if (!fields[1].isEmpty()) cas = newCas(fields[1]);
        cas.reset();
        XmiCasDeserializer.deserialize(xmi, cas, false);
        if (fields[0].equals("list")) cas.getViewIterator().forEachRemaining(XmiLoader::list);
        out.println("ok");
      } catch (Exception error) {
        out.println("error\t" + error.toString().replaceAll("\\s+", " "));
      }
    }
  }

  static CAS newCas(String typeSystem) throws Exception {
    var types = UIMAFramework.getXMLParser().parseTypeSystemDescription(new XMLInputSource(new File(typeSystem)));
    return CasCreationUtils.createCas(types, null, null);
  }

  static void list(CAS view) {
    for (AnnotationFS annotation : view.getAnnotationIndex()) {
      String text = annotation.getCoveredText() == null ? "" : annotation.getCoveredText();
      out.println(String.join("\t", view.getViewName(), annotation.getType().getName(), "" + annotation.getBegin(),
          "" + annotation.getEnd(), Base64.getEncoder().encodeToString(text.getBytes(UTF_8))));
    }
  }
}
