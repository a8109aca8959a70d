/* The tool's commands that read rows, and that fill a table. */

import java.io.IOException;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.util.Bytes;

record Rows(Connection connection, PrintStream out) {
  private void print(Result row, Map<String, String> types, Map<String, String> options) {
    if (row.isEmpty()) return;
    String key = Type.named(options.getOrDefault("key", "string")).print(row.getRow());
    for (Cell cell : row.rawCells()) {
      String family = Type.escape(CellUtil.cloneFamily(cell));
      String column = family + ":" + Type.escape(CellUtil.cloneQualifier(cell));
      Type type = Type.named(types.getOrDefault(column, options.getOrDefault("as", "hex")));
      boolean marker = CellUtil.isDelete(cell);
      String value = marker ? cell.getType().name() : type.print(CellUtil.cloneValue(cell));
      out.println(key + " " + column + " " + cell.getTimestamp() + " " + value);
    }
  }

  void get(Command command) throws IOException {
    try (Table table = connection.getTable(command.table())) {
      print(table.get(new Get(command.row())), command.columns(3), command.options(3, "key", "as"));
    }
  }

  void scan(Command command) throws IOException {
    Map<String, String> options = command.options(2, "key", "as", "from", "to", "limit", "raw");
    Map<String, String> types = command.columns(2);
    Scan scan =
        new Scan()
            .withStartRow(Type.bytesOf(options.getOrDefault("from", "")))
            .withStopRow(Type.bytesOf(options.getOrDefault("to", "")))
            .setLimit(Integer.parseInt(options.getOrDefault("limit", "-1")));
    if (options.containsKey("raw")) scan.setRaw(true).readAllVersions();
    try (Table table = connection.getTable(command.table());
        ResultScanner rows = table.getScanner(scan)) {
      for (Result row : rows) print(row, types, options);
    }
  }

  void count(TableName name) throws IOException {
    try (Table table = connection.getTable(name);
        ResultScanner rows = table.getScanner(new Scan().setFilter(new FirstKeyOnlyFilter()))) {
      long count = 0;
      while (rows.next() != null) count++;
      out.println(count);
    }
  }

  static String key(long number) {
    return String.format(Locale.ROOT, "r%09d", number);
  }

  /** The rows that a `fill` or a `load` describes. */
  static Iterable<Put> filling(Command command) {
    long count = Long.parseLong(command.word(2));
    Map<String, String> options = command.options(3, "family", "first", "groups", "pad", "shift");
    byte[] family = Bytes.toBytes(options.getOrDefault("family", "d"));
    long first = Long.parseLong(options.getOrDefault("first", "0"));
    long groups = Long.parseLong(options.getOrDefault("groups", "100"));
    long shift = Long.parseLong(options.getOrDefault("shift", "0"));
    byte[] pad = Bytes.toBytes("x".repeat(Integer.parseInt(options.getOrDefault("pad", "0"))));
    LongFunction<Put> row =
        i -> {
          Put put = new Put(Bytes.toBytes(key(i)));
          put.addColumn(family, Bytes.toBytes("n"), Bytes.toBytes(i + shift));
          put.addColumn(family, Bytes.toBytes("g"), Bytes.toBytes("g" + (i + shift) % groups));
          return pad.length > 0 ? put.addColumn(family, Bytes.toBytes("pad"), pad) : put;
        };
    return () -> LongStream.range(first, first + count).mapToObj(row).iterator();
  }

  void fill(Command command) throws IOException {
    try (BufferedMutator mutator = connection.getBufferedMutator(command.table())) {
      for (Put put : filling(command)) mutator.mutate(put);
    }
  }
}
