/* The tool's commands that send mutations, each spelt out. */

import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RetriesExhaustedException;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.security.access.Permission;
import org.apache.hadoop.hbase.security.visibility.CellVisibility;

record Writes(Connection connection, PrintStream out) {
  private static byte[] family(String column) {
    return Type.unescape(column.split(":", 2)[0]);
  }

  private static byte[] qualifier(String column) {
    return Type.unescape(column.split(":", 2)[1]);
  }

  private static Delete delete(Command command, long time, Map<String, String> options) {
    Delete delete = new Delete(command.row(), time);
    boolean one = "one".equals(options.get("versions"));
    for (String column : command.columns(3).keySet()) {
      if (one) delete.addColumn(family(column), qualifier(column), time);
      else delete.addColumns(family(column), qualifier(column), time);
    }
    if (!options.containsKey("family")) return delete;
    byte[] family = Type.unescape(options.get("family"));
    return one ? delete.addFamilyVersion(family, time) : delete.addFamily(family, time);
  }

  private static void add(Mutation mutation, String column, String text) {
    if (mutation instanceof Put put) {
      put.addColumn(family(column), qualifier(column), Type.bytesOf(text));
    } else if (mutation instanceof Increment increment) {
      increment.addColumn(family(column), qualifier(column), Long.parseLong(text));
    } else if (mutation instanceof Append append) {
      append.addColumn(family(column), qualifier(column), Type.bytesOf(text));
    }
  }

  private static Mutation mutation(Command command) {
    Map<String, String> options =
        command.options(3, "time", "ttl", "wal", "family", "versions", "acl", "label");
    long time = Long.parseLong(options.getOrDefault("time", "" + HConstants.LATEST_TIMESTAMP));
    Mutation mutation =
        switch (command.name()) {
          case "put" -> new Put(command.row(), time);
          case "delete" -> delete(command, time, options);
          case "increment" -> new Increment(command.row());
          case "append" -> new Append(command.row());
          default -> throw new IllegalArgumentException(command.name() + " is no mutation");
        };
    command.columns(3).forEach((column, text) -> add(mutation, column, text));
    if (options.containsKey("ttl")) mutation.setTTL(Long.parseLong(options.get("ttl")));
    if (options.containsKey("acl"))
      mutation.setACL(options.get("acl"), new Permission(Permission.Action.READ));
    if (options.containsKey("label"))
      mutation.setCellVisibility(new CellVisibility(options.get("label")));
    if ("skip".equals(options.get("wal"))) mutation.setDurability(Durability.SKIP_WAL);
    return mutation;
  }

  static List<Mutation> mutations(Command command) {
    List<Mutation> mutations = new ArrayList<>();
    for (Command part : command.parts()) mutations.add(mutation(part));
    return mutations;
  }

  private static boolean checkAndMutate(Table table, Command command) throws IOException {
    Map.Entry<String, String> check = command.head().columns(3).entrySet().iterator().next();
    byte[] family = family(check.getKey());
    byte[] qualifier = qualifier(check.getKey());
    CheckAndMutate.Builder builder = CheckAndMutate.newBuilder(command.row());
    if (check.getValue().isEmpty()) builder.ifNotExists(family, qualifier);
    else builder.ifEquals(family, qualifier, Type.bytesOf(check.getValue()));

    List<Mutation> then = mutations(command);
    Mutation only = then.size() == 1 ? then.get(0) : null;
    CheckAndMutate request;
    if (only instanceof Put put) request = builder.build(put);
    else if (only instanceof Delete delete) request = builder.build(delete);
    else request = builder.build(RowMutations.of(then));
    return table.checkAndMutate(request).isSuccess();
  }

  private static void sendOne(Table table, Mutation mutation) throws IOException {
    if (mutation instanceof Put put) table.put(put);
    else if (mutation instanceof Delete delete) table.delete(delete);
    else if (mutation instanceof Increment increment) table.increment(increment);
    else table.append((Append) mutation);
  }

  /** Has a connection of its own, since retrying is a connection's setting. */
  void sendOnce(Command command) throws IOException, InterruptedException {
    Configuration settings = new Configuration(connection.getConfiguration());
    settings.setInt(HConstants.HBASE_CLIENT_RETRIES_NUMBER, 0);
    try (Connection impatient = ConnectionFactory.createConnection(settings)) {
      new Writes(impatient, out).send(command.parts().get(0));
    } catch (RetriesExhaustedException failure) {
      throw new IOException(failure.getCause());
    }
  }

  void send(Command command) throws IOException, InterruptedException {
    try (Table table = connection.getTable(command.table())) {
      switch (command.name()) {
        case "batch" -> table.batch(mutations(command), new Object[command.parts().size()]);
        case "atomic" -> table.mutateRow(RowMutations.of(mutations(command)));
        case "if" -> out.println(checkAndMutate(table, command));
        default -> sendOne(table, mutation(command));
      }
    }
  }
}
