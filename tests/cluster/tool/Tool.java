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
 *   put TABLE ROW COLUMN=VALUE... [time=N] [ttl=MS] [wal=skip] [acl=READER] [label=LABEL]
 *   delete TABLE ROW [COLUMN...] [family=F] [versions=one] [time=N] [wal=skip]
 *   increment TABLE ROW COLUMN=N... [ttl=MS] [wal=skip]
 *   append TABLE ROW COLUMN=VALUE... [ttl=MS] [wal=skip]
 *       A WRITE is one of those four, without its TABLE, after a "|".
 *   once TABLE WRITE            without retrying
 *   batch TABLE WRITE...
 *   atomic TABLE WRITE...       as RowMutations
 *   if TABLE ROW COLUMN[=VALUE] WRITE...      if the column has that value, or none; prints whether
 *   get TABLE ROW [COLUMN=TYPE...] [key=TYPE] [as=TYPE]
 *   scan TABLE [COLUMN=TYPE...] [key=TYPE] [as=TYPE] [from=ROW] [to=ROW] [limit=N] [raw]
 *       Both print every cell, as: ROW COLUMN TIMESTAMP VALUE. The row is read as `key` (string),
 *       and columns that are not named as `as` (hex). With `raw`, it also prints old versions, and
 *       markers with their type for a value.
 *   count TABLE                 prints the number of rows
 *   fill TABLE N [family=d] [first=0] [groups=100] [pad=0] [shift=0]
 *       Writes N rows. Row i has the key r and i in 9 digits, n = long i + shift, g = the string g
 *       and n % groups, and, if pad is not 0, pad = that many letters.
 *   load TABLE N ... | load TABLE WRITE...    bulk-loads what fill would write, or the writes
 *   encode VALUE                prints its bytes in hex
 *
 *   storm TABLE ROWS [seed=1] [threads=6] [pause=10] [hot=4] [overwrites]
 *       Starts random writes in the background: see Script.java.
 *   advance N                   waits for N more writes by each of the storm's threads
 *   calm                        stops the storm, and prints each kind of write with its count
 *   sabotage TABLE ORDER        see Saboteur.java
 *
 *   create TABLE [families=d,...] [splits=ROW,...] [SETTING...]    and its namespace, if need be
 *   alter TABLE [families=F,...] SETTING...          of those families, or of all
 *       ttl=SECONDS|forever  versions=N  min_versions=N  encoding=E  compression=C  blocksize=N
 *       table.KEY=TEXT and family.KEY=TEXT set any attribute. F/SETTING is for family F alone.
 *   describe TABLE              prints `table KEY VALUE` and `family NAME KEY VALUE` lines
 *   tables NAMESPACE            prints their names
 *   disable TABLE | enable TABLE | drop TABLE
 *   drop_family TABLE FAMILY
 *   drop_namespace NAMESPACE    with its tables and their snapshots
 *   truncate TABLE [splits=keep]
 *   snapshot TABLE NAME | restore TABLE NAME | clone TABLE NAME NEW_TABLE
 *
 *   peers TABLE                 prints the id of each replication peer that would get the table
 *   peer add ID NAMESPACE | peer disable ID | peer enable ID | peer remove ID
 *
 *   grant TABLE USER RIGHTS [FAMILY [QUALIFIER]]     RIGHTS as in the shell; - revokes them
 *       For TABLE, @NAMESPACE stands for a namespace, and @ for everything.
 *   grants TABLE                prints each as: USER RIGHTS
 *   encrypt TABLE               with AES and a new key
 *   label LABEL USER            defines a visibility label, and lets the user see it
 *
 *   servers                     prints the port of each live region server
 *   regions TABLE               prints each as: START END PORT, with keys in hex and - for none
 *   requests TABLE              prints the rows read and written since its regions opened
 *   move TABLE [ROW]            the row's region, or every region, to another server
 *   split TABLE ROW [at=ROW]    so that a region starts at the row, or where a restriction moves it
 *   merge TABLE ROW             the row's region with the next
 *   truncate_region TABLE ROW
 *   flush TABLE
 *   compact TABLE [unflushed]   a flush, unless that is given, then a major compaction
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
  private final Admin admin;
  private final Writes writes;
  private final Rows rows;
  private final Tables tables;
  private final Regions regions;
  private Storm storm;

  private Tool(Connection connection, Admin admin, PrintStream out) {
    this.out = out;
    this.admin = admin;
    writes = new Writes(connection, out);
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
      case "put", "delete", "increment", "append", "batch", "atomic", "if" -> writes.send(command);
      case "once" -> writes.sendOnce(command);
      case "get" -> rows.get(command);
      case "scan" -> rows.scan(command);
      case "count" -> rows.count(command.table());
      case "fill" -> rows.fill(command);
      case "load" -> new Loads(admin.getConfiguration()).load(command);
      case "storm" -> storm = new Storm(admin.getConnection(), command);
      case "advance" -> storm.advance(Long.parseLong(command.word(1)));
      case "calm" -> storm.stop(out);
      case "sabotage" -> new Sabotage(admin).order(command.table(), command.word(2));
      case "encode" -> out.println(Bytes.toHex(Type.bytesOf(command.word(1))));
      case "create" -> tables.create(command);
      case "alter" -> tables.alter(command);
      case "describe" -> tables.describe(command.table());
      case "tables" -> tables.list(command.word(1));
      case "disable" -> tables.disable(command.table());
      case "enable" -> tables.enable(command.table());
      case "drop" -> tables.drop(command.table());
      case "drop_family" -> admin.deleteColumnFamily(command.table(), command.row());
      case "drop_namespace" -> tables.dropNamespace(command.word(1));
      case "truncate" -> tables.truncate(command);
      case "snapshot" -> tables.snapshot(command.table(), command.word(2));
      case "restore" -> tables.restore(command.table(), command.word(2));
      case "clone" -> tables.cloneSnapshot(command.table(), command.word(2), command.word(3));
      case "peers" -> new Peers(admin, out).list(command.table());
      case "peer" -> new Peers(admin, out).change(command);
      case "grant" -> new Rights(admin, out).grant(command);
      case "grants" -> new Rights(admin, out).list(command.table());
      case "encrypt" -> new Rights(admin, out).encrypt(command.table());
      case "label" -> new Rights(admin, out).defineLabel(command.word(1), command.word(2));
      case "requests" -> regions.countRequests(command.table());
      case "servers" -> regions.listServers();
      case "regions" -> regions.list(command.table());
      case "move" -> regions.move(command);
      case "split" -> regions.split(command);
      case "truncate_region" -> regions.truncate(command.table(), command.row());
      case "merge" -> regions.merge(command.table(), command.row());
      case "flush" -> regions.flush(command.table());
      case "compact" -> regions.compact(command);
      default -> throw new IllegalArgumentException("there is no command " + command.name());
    }
  }
}
