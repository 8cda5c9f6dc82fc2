package shop;

/** A message that waits in the outbox. */
record Row(String businessId, String priorityClass, String json) {
  static Row from(String line) {
    String[] fields = line.split("\t", 3);
    return new Row(fields[0], fields[1], fields[2]);
  }
}
