import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.uima.UIMAFramework;
import org.apache.uima.analysis_component.CasAnnotator_ImplBase;
import org.apache.uima.analysis_engine.AnalysisEngine;
import org.apache.uima.analysis_engine.AnalysisEngineDescription;
import org.apache.uima.analysis_engine.AnalysisEngineProcessException;
import org.apache.uima.cas.ArrayFS;
import org.apache.uima.cas.CAS;
import org.apache.uima.cas.FeatureStructure;
import org.apache.uima.cas.StringArrayFS;
import org.apache.uima.cas.Type;
import org.apache.uima.cas.text.AnnotationFS;
import org.apache.uima.util.XMLInputSource;

/**
 * RunAggregate DESCRIPTOR URL TEXT_FILE...: runs the aggregate on each file, with one CAS for all.
 * Its first and its last annotator print what they see.
 */
public class RunAggregate {
  static final String NOUN = "de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_NOUN";

  public static void main(String[] arguments) throws Exception {
    AnalysisEngineDescription description =
        UIMAFramework.getXMLParser().parseAnalysisEngineDescription(new XMLInputSource(arguments[0]));
    description.getAnalysisEngineMetaData().getConfigurationParameterSettings().setParameterValue("Url", arguments[1]);
    AnalysisEngine engine = UIMAFramework.produceAnalysisEngine(description);
    CAS cas = engine.newCAS();
    for (int number = 2; number < arguments.length; number++) {
      cas.reset();
      cas.setDocumentText(Files.readString(Path.of(arguments[number])));
      try {
        engine.process(cas);
      } catch (AnalysisEngineProcessException error) {
        System.out.println("error\t" + error.getCause().getMessage());
      }
    }
  }

  /** Prints the texts of all views, and each Mark with all that it refers to. */
  static void printMarks(String label, CAS cas) {
    cas.getViewIterator().forEachRemaining(view -> {
      StringBuilder line = new StringBuilder(label + "\t" + view.getViewName() + " " + view.getDocumentText().hashCode());
      Type type = view.getTypeSystem().getType("test.Mark");
      for (AnnotationFS mark : view.getAnnotationIndex(type)) {
        line.append(" " + mark.getCoveredText() + " " + mark.getDoubleValue(type.getFeatureByBaseName("score")));
        ArrayFS links = (ArrayFS) mark.getFeatureValue(type.getFeatureByBaseName("links"));
        FeatureStructure concept = links.get(0);
        StringArrayFS labels = (StringArrayFS) concept.getFeatureValue(concept.getType().getFeatureByBaseName("labels"));
        line.append(" " + String.join("|", labels.toArray()) + " " + links.get(1).equals(mark));
      }
      System.out.println(line);
    });
  }

  /** Adds a second view, and in both a Mark with an array that refers to an unindexed Concept. */
  public static class First extends CasAnnotator_ImplBase {
    @Override
    public void process(CAS cas) {
      CAS notes = cas.createView("notes");
      notes.setDocumentText("Gr\u00fc\u00dfe");
      for (CAS view : new CAS[] {cas, notes}) {
        Type type = view.getTypeSystem().getType("test.Mark");
        FeatureStructure concept = view.createFS(view.getTypeSystem().getType("test.Concept"));
        StringArrayFS labels = view.createStringArrayFS(2);
        labels.copyFromArray(new String[] {"a \"b\"", "<c\\>"}, 0, 0, 2);
        concept.setFeatureValue(concept.getType().getFeatureByBaseName("labels"), labels);
        AnnotationFS mark = view.createAnnotation(type, 0, 3);
        ArrayFS links = view.createArrayFS(2);
        links.copyFromArray(new FeatureStructure[] {concept, mark}, 0, 0, 2);
        mark.setFeatureValue(type.getFeatureByBaseName("links"), links);
        mark.setDoubleValue(type.getFeatureByBaseName("score"), 0.1);
        view.addFsToIndexes(mark);
      }
      printMarks("first", cas);
    }
  }

  /** Prints the marks again, and casline's nouns, which it selects by DKPro's subtype. */
  public static class Last extends CasAnnotator_ImplBase {
    @Override
    public void process(CAS cas) {
      printMarks("last", cas);
      for (AnnotationFS noun : cas.getAnnotationIndex(cas.getTypeSystem().getType(NOUN))) {
        System.out.println("POS_NOUN\t" + noun.getCoveredText());
      }
    }
  }
}
