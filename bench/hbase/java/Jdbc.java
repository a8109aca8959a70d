/* Reads through a JDBC driver, with prepared statements. Each driver adds how it takes a time. */

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

abstract class Jdbc implements Session {
  private static final int FETCH_ROWS = 20_000;

  final Connection connection;
  final Shape shape;
  final String table;
  private final Map<Shape.Operation, PreparedStatement> queries = new HashMap<>();

  Jdbc(Connection connection, Shape shape, String table) {
    this.connection = connection;
    this.shape = shape;
    this.table = table;
  }

  abstract void bindTime(PreparedStatement statement, int place, long milliseconds)
      throws SQLException;

  /** What follows SELECT. */
  String hint(Shape.Operation kind) {
    return "";
  }

  /** What follows the time in ORDER BY. */
  String newestFirst() {
    return "DESC";
  }

  void drain(PreparedStatement statement, int[] columns, Consumer<Object[]> sink)
      throws SQLException {
    fetch(statement, columns).forEach(sink);
  }

  final String list(int[] columns) {
    return Arrays.stream(columns).mapToObj(i -> shape.names[i]).collect(Collectors.joining(", "));
  }

  final void bind(PreparedStatement statement, int place, int column, Object value)
      throws SQLException {
    switch (shape.types[column]) {
      case TEXT -> statement.setString(place, (String) value);
      case BIGINT -> statement.setLong(place, (Long) value);
      case DECIMAL -> statement.setBigDecimal(place, (BigDecimal) value);
      case TIMESTAMP -> bindTime(statement, place, (Long) value);
    }
  }

  final PreparedStatement prepareQuery(String text) throws SQLException {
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
    String page = " ORDER BY %s %s LIMIT %d".formatted(time, newestFirst(), Shape.PAGE_ROWS);
    return "SELECT %s %s FROM %s WHERE %s%s"
        .formatted(hint(kind), list(columns), table, where, kind.isPaged() ? page : "");
  }

  final void select(Shape.Question q, int[] columns, Consumer<Object[]> sink) throws SQLException {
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

  @Override
  public void read(Digest sum, Shape.Question question) throws SQLException {
    Shape.Operation kind = question.kind();
    select(question, shape.selected(kind), row -> sum.add(shape, kind, row));
  }
}
