/* Runs numbered operations on several threads, and times them. driver/workers.py has the terms. */

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

final class Round {
  private enum Purpose {
    TIMING,
    HASHING,
    PROBING
  }

  private record Outcome(Digest sum, LongStream latencies) {}

  final Shape shape;
  private final Shape.Operation kind;
  private final Purpose purpose;
  private final int threads;
  private final long milliseconds, end;
  private final AtomicLong next;

  Round(Iterator<String> fields) {
    kind = Shape.Operation.valueOf(fields.next());
    purpose = Purpose.valueOf(fields.next());
    threads = Integer.parseInt(fields.next());
    milliseconds = Long.parseLong(fields.next());
    next = new AtomicLong(Long.parseLong(fields.next()));
    end = Long.parseLong(fields.next());
    shape = new Shape(fields);
  }

  private void perform(Digest sum, Session session, long serial) throws IOException, SQLException {
    if (kind.reads()) {
      session.read(sum, shape.question(kind, serial));
    } else if (purpose == Purpose.PROBING) {
      Shape.Change change = shape.change(kind, serial);
      sum.columns = 1 << Shape.KEY | 1 << change.column();
      session.probe(sum, shape, change);
    } else if (kind == Shape.Operation.INSERT || kind.step() > 1) {
      List<Object[]> rows = new ArrayList<>();
      for (int i = 0; i < kind.step(); i++) {
        rows.add(shape.row(shape.change(kind, serial + i).row()));
      }
      session.insert(rows);
      sum.rows += rows.size();
    } else {
      session.update(shape.change(kind, serial));
      sum.rows++;
    }
  }

  private Outcome work(Session session, long deadline) throws IOException, SQLException {
    Digest sum = new Digest();
    sum.columns = purpose == Purpose.HASHING ? -1 : 0;
    LongStream.Builder latencies = LongStream.builder();
    long start = System.nanoTime();
    for (long serial; start < deadline && (serial = next.getAndAdd(kind.step())) < end; ) {
      perform(sum, session, serial);
      long now = System.nanoTime();
      latencies.add(now - start);
      start = now;
    }
    return new Outcome(sum, latencies.build());
  }

  String run(ExecutorService pool, Callable<Session> opener) throws Exception {
    List<Session> sessions = new ArrayList<>();
    while (sessions.size() < threads) {
      sessions.add(opener.call());
    }
    List<Future<Outcome>> futures = new ArrayList<>();
    long start = System.nanoTime();
    for (Session session : sessions) {
      futures.add(pool.submit(() -> work(session, start + milliseconds * 1_000_000)));
    }
    List<Outcome> outcomes = new ArrayList<>();
    for (Future<Outcome> future : futures) {
      outcomes.add(future.get());
    }
    long elapsed = System.nanoTime() - start;
    for (Session session : sessions) {
      session.close();
    }
    long[] latencies = outcomes.stream().flatMapToLong(Outcome::latencies).sorted().toArray();
    return "%d %d %s %d %d %d"
        .formatted(
            latencies.length,
            outcomes.stream().mapToLong(each -> each.sum().rows).sum(),
            Long.toUnsignedString(outcomes.stream().mapToLong(each -> each.sum().hash).sum()),
            elapsed,
            latencies[latencies.length / 2],
            latencies[(int) (latencies.length * 99L / 100)]);
  }
}
