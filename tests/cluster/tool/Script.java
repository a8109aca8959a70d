/* A seeded series of every kind of write, as lines for Writes, on a few hot rows and many cold.
 *
 * The rows are those of `fill`. The table has these columns, with few values each:
 *
 *   d:g, d:n, d:c    text, a long and a counter, in a family with one version
 *   v:s, v:a         text and a log of letters, in a family with several
 *   e:e              text, in a family with a TTL of an hour
 *   x:pad            text that no index holds
 *
 * A write of the kind `ledger` adds a row with d:g = ledger that nothing changes again, so that a
 * lost one shows. */

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

final class Script {
  record Write(String kind, String line) {}

  private static final int BATCH_ROWS = 8;
  private static final long HOUR_MS = 3_600_000;
  private static final long TICK_MS = 250; // client timestamps are multiples, so many are equal
  private static final String[] DELETES = {
    "row", "family", "family_version", "column", "version", "latest"
  };

  private final String table;
  private final int rows;
  private final int hotRows;
  private final long seed;
  private final Random random;
  private long ledgerRows;

  Script(String table, int rows, int hotRows, long seed) {
    this.table = table;
    this.rows = rows;
    this.hotRows = hotRows;
    this.seed = seed;
    random = new Random(seed);
  }

  private String any(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private String hotRow() {
    return Rows.key((long) rows * random.nextInt(hotRows) / hotRows);
  }

  private String row() {
    return random.nextInt(3) == 0 ? hotRow() : Rows.key(random.nextInt(rows));
  }

  /** From a second ago to half a second ahead. */
  private long nearby() {
    return (System.currentTimeMillis() / TICK_MS + random.nextInt(-4, 3)) * TICK_MS;
  }

  private String time() {
    return switch (random.nextInt(40)) {
      case 0 -> " time=" + random.nextInt(1, 4);
      case 1, 2 -> " time=" + (nearby() - HOUR_MS + 1500); // family e is about to lose it
      case 3, 4, 5, 6, 7, 8, 9, 10 -> " time=" + nearby();
      default -> "";
    };
  }

  private String durability() {
    return random.nextInt(8) == 0 ? " wal=skip" : "";
  }

  private String ttl() {
    return random.nextInt(8) == 0 ? " ttl=" + any("50", "700", "2000", "" + HOUR_MS) : "";
  }

  private String cell() {
    return switch (random.nextInt(7)) {
      case 0, 1 -> "d:g=g" + random.nextInt(5);
      case 2 -> "d:n=long:" + random.nextInt(-2, 4);
      case 3, 4 -> "v:s=s" + random.nextInt(4);
      case 5 -> "e:e=e" + random.nextInt(3);
      default -> any("x:pad=p" + random.nextInt(100), "d:c=long:0", "v:a=");
    };
  }

  private String cells() {
    return Stream.generate(this::cell).limit(random.nextInt(1, 6)).collect(joining(" "));
  }

  private String put(String row) {
    return "put " + row + " " + cells() + time() + ttl() + durability();
  }

  private String delete(String row, String what) {
    String family = "family=" + any("d", "v", "e", "x");
    String column = any("d:g", "d:g", "d:n", "d:c", "v:s", "v:s", "v:a", "e:e");
    String target =
        switch (what) {
          case "row" -> time();
          case "family" -> family + time();
          case "family_version" -> family + " versions=one time=" + nearby();
          case "column" -> column + time();
          case "version" -> column + " versions=one time=" + nearby();
          default -> column + " versions=one";
        };
    return "delete " + row + " " + target + durability();
  }

  private String increment(String row) {
    return "increment " + row + " d:c=" + any("-1", "1", "2") + ttl() + durability();
  }

  private String append(String row) {
    return "append " + row + " v:a=" + any("a", "b") + ttl() + durability();
  }

  private String change(String row) {
    return switch (random.nextInt(10)) {
      case 0, 1 -> delete(row, any(DELETES));
      case 2 -> increment(row);
      case 3 -> append(row);
      default -> put(row);
    };
  }

  private String changes(List<String> rows) {
    return rows.stream().map(row -> " | " + change(row)).collect(joining());
  }

  private String batch() {
    List<String> touched = new ArrayList<>();
    for (int i = 0; i < BATCH_ROWS; i++) touched.add(i % 2 == 0 ? hotRow() : row());
    touched.add(touched.get(random.nextInt(touched.size())));
    Collections.shuffle(touched, random);
    return "batch" + changes(touched);
  }

  private String checked(String row) {
    String check = any("d:g", "d:g=g" + random.nextInt(5), "v:s", "v:s=s" + random.nextInt(4));
    return "if " + row + " " + check + changes(Collections.nCopies(random.nextInt(1, 3), row));
  }

  private Write write(String kind, String withoutTable) {
    return new Write(kind, withoutTable.replaceFirst(" ", " " + table + " "));
  }

  /** Only plain puts of d:g and d:n and deletes of d:g, in a batch of rows in any order. */
  Write overwrite() {
    StringBuilder line = new StringBuilder("batch");
    for (int i = 0; i < BATCH_ROWS; i++) {
      String put = "put " + row() + " d:g=g" + random.nextInt(5) + " d:n=long:" + random.nextInt(5);
      line.append(" | ").append(any(put, put, put, "delete " + row() + " d:g"));
    }
    return write("overwrite", line.toString());
  }

  Write next() {
    String row = row();
    String what = any(DELETES);
    return switch (random.nextInt(20)) {
      case 0, 1, 2, 3 -> write("delete_" + what, delete(row, what));
      case 4, 5 -> write("increment", increment(row));
      case 6 -> write("append", append(row));
      case 7, 8 -> write("checked", checked(row));
      case 9, 10 -> write("atomic", "atomic" + changes(Collections.nCopies(3, row)));
      case 11, 12 -> write("batch", batch());
      case 13 -> write("ledger", "put " + row + "-" + seed + "-" + ledgerRows++ + " d:g=ledger");
      default -> write("put", put(row));
    };
  }
}
