/* Apache Phoenix through its thick JDBC driver: a connection per thread, and prepared statements.
 * Its settings are in the cluster's hbase-site.xml: see driver/cluster.py. */

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;

final class Phoenix implements Session {
  private static final int FETCH_ROWS = 20_000;
  private static final int[] KEY_ALONE = {Shape.KEY};

  private final Connection connection;
  private final Shape shape;
  private final String table;
  private final boolean inTwoSteps;
  private final Map<Shape.Operation, PreparedStatement> queries = new HashMap<>();
  private final Map<Integer, PreparedStatement> fetchesBySize = new HashMap<>();
  private PreparedStatement upsert;

  /** With `inTwoSteps`, lookups select the keys, and then the rows with IN. */
  Phoenix(Configuration settings, Shape shape, String table, boolean inTwoSteps)
      throws SQLException {
    this.shape = shape;
    this.table = table;
    this.inTwoSteps = inTwoSteps;
    connection = connect(settings);
  }

  static Connection connect(Configuration settings) throws SQLException {
    String port = settings.get("hbase.zookeeper.property.clientPort");
    return DriverManager.getConnection("jdbc:phoenix+zk:127.0.0.1:" + port);
  }

  private String list(int[] columns) {
    return Arrays.stream(columns).mapToObj(i -> shape.names[i]).collect(Collectors.joining(", "));
  }

  private static String marks(int count) {
    return String.join(", ", Collections.nCopies(count, "?"));
  }

  private void bind(PreparedStatement statement, int place, int column, Object value)
      throws SQLException {
    switch (shape.types[column]) {
      case TEXT -> statement.setString(place, (String) value);
      case BIGINT -> statement.setLong(place, (Long) value);
      case DECIMAL -> statement.setBigDecimal(place, (BigDecimal) value);
      case TIMESTAMP -> statement.setDate(place, new Date((Long) value));
    }
  }

  private PreparedStatement prepareQuery(String text) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(text);
    if (!text.contains(" LIMIT ")) {
      statement.setFetchSize(FETCH_ROWS);
    }
    return statement;
  }

  private String queryText(Shape.Operation kind, int[] columns) {
    String owner = shape.names[Shape.OWNER], time = shape.names[Shape.TIME];
    String where =
        switch (kind) {
          case PAGE -> owner + " = ?";
          case RANGE -> owner + " >= ? AND " + owner + " < ?";
          default -> shape.names[Shape.STATE] + " = ? AND " + time + " >= ? AND " + time + " < ?";
        };
    if (shape.keyedByOwner) {
      where = owner + " = ? AND " + where;
    }
    String index = table + (kind.isCovered() ? "_by_owner" : "_by_state");
    String order = kind.isPaged() ? " ORDER BY " + time + " DESC LIMIT " + Shape.PAGE_ROWS : "";
    return "SELECT /*+ INDEX(%s %s) */ %s FROM %s WHERE %s%s"
        .formatted(table, index, list(columns), table, where, order);
  }

  private void select(Shape.Question q, int[] columns, Consumer<Object[]> sink)
      throws SQLException {
    PreparedStatement statement = queries.get(q.kind());
    if (statement == null) {
      queries.put(q.kind(), statement = prepareQuery(queryText(q.kind(), columns)));
    }
    int place = 1, ranged = q.kind().isCovered() ? Shape.OWNER : Shape.TIME;
    if (shape.keyedByOwner) {
      bind(statement, place++, Shape.OWNER, shape.owner(q.from()));
    }
    if (!q.kind().isCovered()) {
      bind(statement, place++, Shape.STATE, shape.value(Shape.STATE, q.state()));
    }
    bind(statement, place++, ranged, shape.value(ranged, q.from()));
    if (q.kind() != Shape.Operation.PAGE) {
      bind(statement, place, ranged, shape.value(ranged, q.to()));
    }
    drain(statement, columns, sink);
  }

  /**
   * Queries on an uncovered index share a pool of threads on the server, and one of them may shut
   * it down under another. That one is repeated, as an application would.
   */
  private void drain(PreparedStatement statement, int[] columns, Consumer<Object[]> sink)
      throws SQLException {
    for (int tries = 1; ; tries++) {
      try {
        fetch(statement, columns).forEach(sink);
        return;
      } catch (SQLException e) {
        if (tries == 10 || !String.valueOf(e.getMessage()).contains("ShutdownOnUnused")) throw e;
      }
    }
  }

  private List<Object[]> fetch(PreparedStatement statement, int[] columns) throws SQLException {
    List<Object[]> rows = new ArrayList<>();
    try (ResultSet results = statement.executeQuery()) {
      while (results.next()) {
        Object[] row = new Object[shape.names.length];
        for (int i = 0; i < columns.length; i++) {
          row[columns[i]] = results.getObject(i + 1);
        }
        rows.add(row);
      }
    }
    return rows;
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
    Consumer<Object[]> sink = row -> sum.add(shape, kind, row);
    if (inTwoSteps && !kind.isCovered()) {
      selectInTwoSteps(question, shape.selected(kind), sink);
    } else {
      select(question, shape.selected(kind), sink);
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
