shout.outputSchema = "loud:chararray";
function shout(word) {
  return word.toUpperCase() + "!";
}
