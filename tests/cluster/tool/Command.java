/* One line of input: a name, the words that must follow it, and then columns and options. */

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.TableName;

final class Command {
  private final List<String> words;

  Command(String line) {
    words = List.of(line.trim().split(" +"));
  }

  String name() {
    return words.get(0);
  }

  boolean has(int place) {
    return place < words.size();
  }

  String word(int place) {
    if (!has(place)) throw new IllegalArgumentException(name() + " needs more arguments");
    return words.get(place);
  }

  TableName table() {
    return TableName.valueOf(word(1));
  }

  byte[] row() {
    return Type.bytesOf(word(2));
  }

  /** What comes before the first "|". */
  Command head() {
    return new Command(String.join(" ", words).split(" \\| ")[0]);
  }

  /** The commands that follow a "|" each. They leave out the table, which is this one's. */
  List<Command> parts() {
    List<Command> parts = new ArrayList<>();
    String[] lines = String.join(" ", words).split(" \\| ");
    for (int i = 1; i < lines.length; i++) {
      parts.add(new Command(lines[i].replaceFirst(" ", " " + word(1) + " ")));
    }
    return parts;
  }

  /** The words from `place` on, split at their first "=". Only a column has a colon before it. */
  private Map<String, String> pairs(int place, boolean columns) {
    Map<String, String> pairs = new LinkedHashMap<>();
    for (String word : words.subList(place, words.size())) {
      String[] pair = word.split("=", 2);
      if (pair[0].contains(":") == columns) pairs.put(pair[0], pair.length > 1 ? pair[1] : "");
    }
    return pairs;
  }

  Map<String, String> columns(int place) {
    return pairs(place, true);
  }

  Map<String, String> settings(int place) {
    return pairs(place, false);
  }

  /** Like settings, but only the names given are allowed. */
  Map<String, String> options(int place, String... known) {
    Map<String, String> options = settings(place);
    for (String option : options.keySet()) {
      if (!List.of(known).contains(option)) {
        throw new IllegalArgumentException(name() + " has no option " + option);
      }
    }
    return options;
  }
}
