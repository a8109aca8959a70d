/* Apache Phoenix through its thick JDBC driver: a connection per thread, and prepared statements.
 * Its settings are in the cluster's hbase-site.xml: see driver/cluster.py. */

import java.sql.Connection;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;

final class Phoenix extends Jdbc {
  private static final int[] KEY_ALONE = {Shape.KEY};

  private final boolean inTwoSteps;
  private final Map<Integer, PreparedStatement> fetchesBySize = new HashMap<>();
  private PreparedStatement upsert;

  /** With `inTwoSteps`, lookups select the keys, and then the rows with IN. */
  Phoenix(Configuration settings, Shape shape, String table, boolean inTwoSteps)
      throws SQLException {
    super(connect(settings), shape, table);
    this.inTwoSteps = inTwoSteps;
  }

  static Connection connect(Configuration settings) throws SQLException {
    String port = settings.get("hbase.zookeeper.property.clientPort");
    return DriverManager.getConnection("jdbc:phoenix+zk:127.0.0.1:" + port);
  }

  private static String marks(int count) {
    return String.join(", ", Collections.nCopies(count, "?"));
  }

  @Override
  void bindTime(PreparedStatement statement, int place, long milliseconds) throws SQLException {
    statement.setDate(place, new Date(milliseconds));
  }

  @Override
  String hint(Shape.Operation kind) {
    return "/*+ INDEX(%s %s%s) */"
        .formatted(table, table, kind.isCovered() ? "_by_owner" : "_by_state");
  }

  /**
   * Queries on an uncovered index share a pool of threads on the server, and one of them may shut
   * it down under another. That one is repeated, as an application would.
   */
  @Override
  void drain(PreparedStatement statement, int[] columns, Consumer<Object[]> sink)
      throws SQLException {
    for (int tries = 1; ; tries++) {
      try {
        super.drain(statement, columns, sink);
        return;
      } catch (SQLException e) {
        if (tries == 10 || !String.valueOf(e.getMessage()).contains("ShutdownOnUnused")) throw e;
      }
    }
  }

  private void selectInTwoSteps(Shape.Question q, int[] columns, Consumer<Object[]> sink)
      throws SQLException {
    List<Object> keys = new ArrayList<>();
    select(q, KEY_ALONE, row -> keys.add(row[Shape.KEY]));
    if (keys.isEmpty()) {
      return;
    }
    // Few sizes of list, so that few statements are parsed: the last key fills the rest.
    int unit = q.kind().isPaged() ? Shape.PAGE_ROWS : 100;
    int size = (keys.size() + unit - 1) / unit * unit;
    PreparedStatement fetch = fetchesBySize.get(size);
    if (fetch == null) {
      String text =
          "SELECT %s FROM %s WHERE %s IN (%s)"
              .formatted(list(columns), table, list(KEY_ALONE), marks(size));
      fetchesBySize.put(size, fetch = prepareQuery(text));
    }
    for (int i = 0; i < size; i++) {
      bind(fetch, i + 1, Shape.KEY, keys.get(Math.min(i, keys.size() - 1)));
    }
    Map<Object, Object[]> rows = new HashMap<>();
    drain(fetch, columns, row -> rows.put(row[Shape.KEY], row));
    keys.forEach(key -> sink.accept(rows.get(key)));
  }

  @Override
  public void read(Digest sum, Shape.Question question) throws SQLException {
    Shape.Operation kind = question.kind();
    if (inTwoSteps && !kind.isCovered()) {
      selectInTwoSteps(question, shape.selected(kind), row -> sum.add(shape, kind, row));
    } else {
      super.read(sum, question);
    }
  }

  /** A session serves one kind of write, so `columns` is always the same. */
  private void upsert(int[] columns, List<Object[]> rows) throws SQLException {
    if (upsert == null) {
      upsert =
          connection.prepareStatement(
              "UPSERT INTO %s (%s) VALUES (%s)"
                  .formatted(table, list(columns), marks(columns.length)));
    }
    for (Object[] row : rows) {
      for (int i = 0; i < columns.length; i++) {
        bind(upsert, i + 1, columns[i], row[columns[i]]);
      }
      upsert.executeUpdate();
    }
    connection.commit();
  }

  @Override
  public void insert(List<Object[]> rows) throws SQLException {
    upsert(shape.filled, rows);
  }

  @Override
  public void update(Shape.Change change) throws SQLException {
    Object[] row = new Object[shape.names.length];
    row[Shape.KEY] = shape.key(change.row());
    row[change.column()] = shape.value(change.column(), change.number());
    int[] columns = {Shape.KEY, change.column()};
    if (shape.keyedByOwner) {
      row[Shape.OWNER] = shape.owner(change.row());
      columns = new int[] {Shape.KEY, Shape.OWNER, change.column()};
    }
    upsert(columns, List.<Object[]>of(row));
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
