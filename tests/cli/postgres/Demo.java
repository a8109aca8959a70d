/* Runs the demo's two queries through pgJDBC, often enough for them to be prepared on the server and
 * to travel in binary. Arguments: the JDBC address, a user, and an instant. */

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.StringJoiner;

final class Demo {
  private static final String LATEST =
      "SELECT order_id, create_time, status, amount FROM orders"
          + " WHERE user_id = ? ORDER BY create_time DESC LIMIT 20";
  private static final String PAID =
      "SELECT count(*), sum(amount) FROM orders WHERE status = 'PAID' AND create_time >= ?";

  /** The driver chooses each value's class. */
  private static void print(PreparedStatement query) throws SQLException {
    try (ResultSet rows = query.executeQuery()) {
      while (rows.next()) {
        StringJoiner line = new StringJoiner(" ");
        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
          Object value = rows.getObject(i);
          line.add(String.valueOf(value instanceof Timestamp time ? time.toInstant() : value));
        }
        System.out.println(line);
      }
    }
  }

  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0]);
        PreparedStatement latest = connection.prepareStatement(LATEST);
        PreparedStatement paid = connection.prepareStatement(PAID)) {
      latest.setString(1, arguments[1]);
      paid.setTimestamp(1, Timestamp.from(Instant.parse(arguments[2])));
      for (int round = 0; round < 12; round++) {
        print(latest);
        print(paid);
      }
    }
  }
}
