import org.apache.pig.builtin.OutputSchema

class Shouting {
  @OutputSchema('loud:chararray')
  static String shout(String word) {
    word.toUpperCase() * 2
  }
}
