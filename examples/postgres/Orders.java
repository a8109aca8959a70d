/* Prints one user's orders, the newest first, page by page.
 *
 *   java -cp postgresql.jar Orders.java 'jdbc:postgresql://HOST/DATABASE?user=NAME' USER_ID [ROWS]
 *
 * The database has examples/orders.sql imported with cursors: see docs/postgres.md. */

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;

final class Orders {
  private static final String PAGE =
      """
      SELECT order_id, create_time, status, amount, _cursor FROM orders
       WHERE user_id = ? AND _after = ?
       ORDER BY create_time DESC NULLS LAST LIMIT ?""";

  /**
   * Returns the cursor for the next page, or null after the last. Any process can go on from it.
   */
  static String printPage(PreparedStatement page, String user, String after, int size)
      throws SQLException {
    page.setString(1, user);
    page.setString(2, after);
    page.setInt(3, size);
    int count = 0;
    try (ResultSet rows = page.executeQuery()) {
      for (; rows.next(); count++) {
        Instant created = rows.getTimestamp("create_time").toInstant();
        BigDecimal amount = rows.getBigDecimal("amount");
        System.out.printf(
            "%s %s %s %s%n", rows.getString("order_id"), created, rows.getString("status"), amount);
        after = rows.getString("_cursor");
      }
    }
    return count == size ? after : null;
  }

  public static void main(String[] arguments) throws SQLException {
    int size = arguments.length > 2 ? Integer.parseInt(arguments[2]) : 20;
    try (Connection connection = DriverManager.getConnection(arguments[0]);
        PreparedStatement page = connection.prepareStatement(PAGE)) {
      String after = "";
      for (int number = 1; after != null; number++) {
        System.out.println("Page " + number);
        after = printPage(page, arguments[1], after, size);
      }
    }
  }
}
