/* Sidekey through pgJDBC or sqlite-jdbc. Their connections hold the way to HBase, so they are kept
 * from round to round, as Phoenix's driver keeps its own. driver/interfaces.py names the engines. */

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

final class Pooled extends Jdbc {
  private static final Map<String, Deque<Pooled>> idle = new HashMap<>();

  private final String kind;
  private final Deque<Pooled> pool;

  private Pooled(String[] engine, Shape shape, String table, Deque<Pooled> pool)
      throws SQLException {
    super(connect(engine), shape, table);
    this.kind = engine[0];
    this.pool = pool;
  }

  static Session open(String engine, Shape shape, String table) throws SQLException {
    Deque<Pooled> pool = idle.computeIfAbsent(engine + table, unused -> new ArrayDeque<>());
    return pool.isEmpty() ? new Pooled(engine.split(" ", 3), shape, table, pool) : pool.pop();
  }

  private static Connection connect(String[] engine) throws SQLException {
    return switch (engine[0]) {
      case "pgjdbc", "pgjdbc-nulls" -> DriverManager.getConnection(engine[1]);
      case "sqlite" -> connectSqlite(engine[1], engine[2]);
      default -> throw new IllegalArgumentException("there is no engine " + engine[0]);
    };
  }

  private static Connection connectSqlite(String store, String extension) throws SQLException {
    Properties settings = new Properties();
    settings.setProperty("enable_load_extension", "true");
    Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:", settings);
    call(connection, "load_extension", extension);
    call(connection, "sidekey_open", store);
    return connection;
  }

  private static void call(Connection connection, String function, String argument)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement("SELECT " + function + "(?)")) {
      statement.setString(1, argument);
      statement.execute();
    }
  }

  @Override
  void bindTime(PreparedStatement statement, int place, long milliseconds) throws SQLException {
    Instant time = Instant.ofEpochMilli(milliseconds);
    statement.setObject(
        place, kind.equals("sqlite") ? time.toString() : time.atOffset(ZoneOffset.UTC));
  }

  /** The order that every other contestant is asked for. A plain DESC puts NULLs first here. */
  @Override
  String newestFirst() {
    return kind.equals("pgjdbc") ? "DESC NULLS LAST" : "DESC";
  }

  @Override
  public void insert(List<Object[]> rows) {
    throw new UnsupportedOperationException("this engine only reads");
  }

  @Override
  public void update(Shape.Change change) {
    throw new UnsupportedOperationException("this engine only reads");
  }

  @Override
  public void close() {
    pool.push(this);
  }
}
