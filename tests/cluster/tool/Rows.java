/* The tool's commands that read and write rows. */

import java.io.IOException;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Map;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.util.Bytes;

record Rows(Connection connection, PrintStream out) {
  private static long time(Command command) {
    String time = command.options(3, "time").get("time");
    return time == null ? HConstants.LATEST_TIMESTAMP : Long.parseLong(time);
  }

  private static byte[] family(String column) {
    return Type.unescape(column.split(":", 2)[0]);
  }

  private static byte[] qualifier(String column) {
    return Type.unescape(column.split(":", 2)[1]);
  }

  void put(Command command) throws IOException {
    Put put = new Put(command.row(), time(command));
    command
        .columns(3)
        .forEach((name, text) -> put.addColumn(family(name), qualifier(name), Type.bytesOf(text)));
    try (Table table = connection.getTable(command.table())) {
      table.put(put);
    }
  }

  void delete(Command command) throws IOException {
    Delete delete = new Delete(command.row(), time(command));
    command.columns(3).keySet().forEach(name -> delete.addColumns(family(name), qualifier(name)));
    try (Table table = connection.getTable(command.table())) {
      table.delete(delete);
    }
  }

  private void print(Result row, Map<String, String> types, Map<String, String> options) {
    if (row.isEmpty()) return;
    String key = Type.named(options.getOrDefault("key", "string")).print(row.getRow());
    for (Cell cell : row.rawCells()) {
      String family = Type.escape(CellUtil.cloneFamily(cell));
      String column = family + ":" + Type.escape(CellUtil.cloneQualifier(cell));
      Type type = Type.named(types.getOrDefault(column, options.getOrDefault("as", "hex")));
      String value = type.print(CellUtil.cloneValue(cell));
      out.println(key + " " + column + " " + cell.getTimestamp() + " " + value);
    }
  }

  void get(Command command) throws IOException {
    try (Table table = connection.getTable(command.table())) {
      print(table.get(new Get(command.row())), command.columns(3), command.options(3, "key", "as"));
    }
  }

  void scan(Command command) throws IOException {
    Map<String, String> options = command.options(2, "key", "as", "from", "to", "limit");
    Map<String, String> types = command.columns(2);
    Scan scan =
        new Scan()
            .withStartRow(Type.bytesOf(options.getOrDefault("from", "")))
            .withStopRow(Type.bytesOf(options.getOrDefault("to", "")))
            .setLimit(Integer.parseInt(options.getOrDefault("limit", "-1")));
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

  void fill(Command command) throws IOException {
    long count = Long.parseLong(command.word(2));
    Map<String, String> options = command.options(3, "family", "first", "groups", "pad");
    byte[] family = Bytes.toBytes(options.getOrDefault("family", "d"));
    long first = Long.parseLong(options.getOrDefault("first", "0"));
    long groups = Long.parseLong(options.getOrDefault("groups", "100"));
    byte[] pad = Bytes.toBytes("x".repeat(Integer.parseInt(options.getOrDefault("pad", "0"))));
    try (BufferedMutator mutator = connection.getBufferedMutator(command.table())) {
      for (long i = first; i < first + count; i++) {
        Put put = new Put(Bytes.toBytes(String.format(Locale.ROOT, "r%09d", i)));
        put.addColumn(family, Bytes.toBytes("n"), Bytes.toBytes(i));
        put.addColumn(family, Bytes.toBytes("g"), Bytes.toBytes("g" + i % groups));
        if (pad.length > 0) put.addColumn(family, Bytes.toBytes("pad"), pad);
        mutator.mutate(put);
      }
    }
  }
}
