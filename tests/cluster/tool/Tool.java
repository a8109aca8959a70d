/* HBase's own Java client, for tests: the other application that shares Sidekey's tables, and the
 * operator who changes them behind its back. Run it as `cluster tool DIR`.
 *
 * It reads one command a line from stdin. It answers each, once the work is done, with any number
 * of lines and then `ok` or `error MESSAGE`. Words are separated by spaces. In text, both read and
 * printed, \xNN is a byte: write a space as \x20 and a backslash as \x5C.
 *
 * A ROW or VALUE is TYPE:TEXT, or bare text for a string. Type.java lists the types. A COLUMN is
 * FAMILY:QUALIFIER.
 *
 *   put TABLE ROW COLUMN=VALUE... [time=N]
 *   delete TABLE ROW [COLUMN...] [time=N]
 *   get TABLE ROW [COLUMN=TYPE...] [key=TYPE] [as=TYPE]
 *   scan TABLE [COLUMN=TYPE...] [key=TYPE] [as=TYPE] [from=ROW] [to=ROW] [limit=N]
 *       Both print every cell, as: ROW COLUMN TIMESTAMP VALUE. The row is read as `key` (string),
 *       and columns that are not named as `as` (hex).
 *   count TABLE                 prints the number of rows
 *   fill TABLE N [family=d] [first=0] [groups=100] [pad=0]
 *       Writes N rows. Row i has the key r and i in 9 digits, n = long i, g = the string g and
 *       i % groups, and, if pad is not 0, pad = that many letters.
 *   encode VALUE                prints its bytes in hex
 *
 *   create TABLE [families=d,...] [splits=ROW,...] [SETTING...]    and its namespace, if need be
 *   alter TABLE [families=F,...] SETTING...          of those families, or of all
 *       ttl=SECONDS|forever  versions=N  min_versions=N  encoding=E  compression=C  blocksize=N
 *       table.KEY=TEXT and family.KEY=TEXT set any attribute.
 *   describe TABLE              prints `table KEY VALUE` and `family NAME KEY VALUE` lines
 *   tables NAMESPACE            prints their names
 *   disable TABLE | enable TABLE | drop TABLE
 *   drop_namespace NAMESPACE    with its tables and their snapshots
 *   truncate TABLE [splits=keep]
 *   snapshot TABLE NAME | restore TABLE NAME
 *
 *   servers                     prints the port of each live region server
 *   regions TABLE               prints each as: START END PORT, with keys in hex and - for none
 *   move TABLE [ROW]            the row's region, or every region, to another server
 *   split TABLE ROW             so that a region starts at the row
 *   merge TABLE ROW             the row's region with the next
 *   flush TABLE
 *   compact TABLE               a flush, then a major compaction
 */

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.util.Bytes;

final class Tool {
  private final PrintStream out;
  private final Rows rows;
  private final Tables tables;
  private final Regions regions;

  private Tool(Connection connection, Admin admin, PrintStream out) {
    this.out = out;
    rows = new Rows(connection, out);
    tables = new Tables(admin, out);
    regions = new Regions(admin, out);
  }

  public static void main(String[] args) throws IOException {
    Configuration settings = HBaseConfiguration.create();
    // The client also polls the master's procedures at multiples of this pause.
    settings.setInt("hbase.client.pause", 10);
    settings.setInt("hbase.client.retries.number", 40);
    settings.setBoolean("hbase.snapshot.restore.take.failsafe.snapshot", false);

    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream out = new PrintStream(new BufferedOutputStream(System.out), false, UTF_8);
    try (Connection connection = ConnectionFactory.createConnection(settings);
        Admin admin = connection.getAdmin()) {
      Tool tool = new Tool(connection, admin, out);
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        if (!line.isBlank()) tool.answer(line);
      }
    }
  }

  private void answer(String line) {
    try {
      run(new Command(line));
      out.println("ok");
    } catch (Exception failure) {
      out.println("error " + failure.toString().lines().findFirst().orElse(""));
    }
    out.flush();
  }

  private void run(Command command) throws Exception {
    switch (command.name()) {
      case "put" -> rows.put(command);
      case "delete" -> rows.delete(command);
      case "get" -> rows.get(command);
      case "scan" -> rows.scan(command);
      case "count" -> rows.count(command.table());
      case "fill" -> rows.fill(command);
      case "encode" -> out.println(Bytes.toHex(Type.bytesOf(command.word(1))));
      case "create" -> tables.create(command);
      case "alter" -> tables.alter(command);
      case "describe" -> tables.describe(command.table());
      case "tables" -> tables.list(command.word(1));
      case "disable" -> tables.disable(command.table());
      case "enable" -> tables.enable(command.table());
      case "drop" -> tables.drop(command.table());
      case "drop_namespace" -> tables.dropNamespace(command.word(1));
      case "truncate" -> tables.truncate(command);
      case "snapshot" -> tables.snapshot(command.table(), command.word(2));
      case "restore" -> tables.restore(command.table(), command.word(2));
      case "servers" -> regions.listServers();
      case "regions" -> regions.list(command.table());
      case "move" -> regions.move(command);
      case "split" -> regions.split(command.table(), command.row());
      case "merge" -> regions.merge(command.table(), command.row());
      case "flush" -> regions.flush(command.table());
      case "compact" -> regions.compact(command.table());
      default -> throw new IllegalArgumentException("there is no command " + command.name());
    }
  }
}
