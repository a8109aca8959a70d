/* One thread's use of one contestant's table. Rows are values placed by column. */

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

interface Session extends AutoCloseable {
  void read(Digest sum, Shape.Question question) throws IOException, SQLException;

  void insert(List<Object[]> rows) throws IOException, SQLException;

  void update(Shape.Change change) throws IOException, SQLException;

  /** Looks for a written row under every state: it must be found once, as it was written. */
  default void probe(Digest sum, Shape shape, Shape.Change change)
      throws IOException, SQLException {
    long row = change.row();
    for (long state = 0; state < shape.states; state++) {
      read(sum, new Shape.Question(Shape.Operation.LOOKUP_PAGE, state, row, row + 1));
    }
  }

  @Override
  void close() throws IOException, SQLException;
}
