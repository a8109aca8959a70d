import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import java.util.StringJoiner;

/** Answers as the sqlite3 shell does, through sqlite-jdbc. See ../sqlite_host.py. */
public class Host {
  static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);
  static Connection db;

  static void run(String sql) throws SQLException {
    try (PreparedStatement statement = db.prepareStatement(sql)) {
      if (!statement.execute()) return;
      ResultSet rows = statement.getResultSet();
      while (rows.next()) {
        StringJoiner row = new StringJoiner("|");
        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++)
          row.add(Objects.toString(rows.getString(i), ""));
        OUT.println(row);
      }
    }
  }

  static void open() throws SQLException {
    if (db != null) db.close();
    db = DriverManager.getConnection("jdbc:sqlite::memory:?enable_load_extension=true");
  }

  public static void main(String[] arguments) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      String argument = line.substring(line.indexOf(' ') + 1);
      try {
        if (line.equals(".open")) open();
        else if (line.startsWith(".load "))
          run("SELECT 1 WHERE load_extension('" + argument + "')");
        else if (line.startsWith(".print ")) OUT.println(argument);
        else run(line);
      } catch (SQLException e) {
        OUT.println("Runtime error: " + e.getMessage().replaceFirst("^[^(]*\\((.*)\\)$", "$1"));
      }
    }
  }
}
