import java.io.IOException;
import org.apache.pig.PigServer;

/** Uses PigServer as programs written for Apache Pig do. */
public class Embedded {
  public static void main(String[] arguments) throws IOException {
    PigServer pig = new PigServer("local");
    pig.registerJar(arguments[0]);
    pig.registerScript("load.pig");
    pig.registerQuery("twice = FOREACH trees GENERATE kind, example.Twice(height) AS doubled;");
    System.out.println(pig.dumpSchema("twice").getField(1).alias);
    pig.openIterator("twice")
        .forEachRemaining(
            row -> {
              for (Object field : row.getAll()) {
                System.out.println(field == null ? "none" : field.getClass() + " " + field);
              }
            });
    pig.store("twice", arguments[1]);
    try {
      pig.openIterator("nothing");
    } catch (IOException refusal) {
      System.out.println("refused");
    }
    pig.shutdown();
  }
}
