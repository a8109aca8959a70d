/* The right answers, computed from the shape alone. */

import java.util.List;
import java.util.stream.LongStream;

record Model(Shape shape) implements Session {
  @Override
  public void read(Digest sum, Shape.Question question) {
    Shape.Operation kind = question.kind();
    newestFirst(question)
        .limit(kind.isPaged() ? Shape.PAGE_ROWS : Long.MAX_VALUE)
        .forEach(row -> sum.add(shape, kind, shape.row(row)));
  }

  private LongStream newestFirst(Shape.Question q) {
    if (!q.kind().isCovered()) {
      return LongStream.iterate(q.to() - 1, row -> row >= q.from(), row -> row - 1)
          .filter(row -> !shape.keyedByOwner || (row - q.from()) % shape.owners == 0)
          .filter(row -> shape.number(Shape.STATE, row) == q.state());
    }
    return LongStream.range(q.from(), q.kind().isPaged() ? q.from() + 1 : q.to())
        .map(owner -> shape.rows - shape.owners + owner)
        .flatMap(last -> LongStream.iterate(last, row -> row >= 0, row -> row - shape.owners));
  }

  @Override
  public void probe(Digest sum, Shape unused, Shape.Change change) {
    Object[] row = shape.row(change.row());
    row[change.column()] = shape.value(change.column(), change.number());
    sum.add(shape, Shape.Operation.LOOKUP_PAGE, row);
  }

  @Override
  public void insert(List<Object[]> rows) {
    throw new UnsupportedOperationException("the model stores nothing");
  }

  @Override
  public void update(Shape.Change change) {
    throw new UnsupportedOperationException("the model stores nothing");
  }

  @Override
  public void close() {}
}
