package sidekey.hbase;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** A region's row locks. Each goes to its waiters in turn, and wakes only the next. */
final class RowLocks {
  private static final class Lock {
    final Semaphore turn = new Semaphore(1, true);
    int users; // its holder and its waiters; changed only inside the map's compute()
  }

  private final Map<ByteBuffer, Lock> locks = new ConcurrentHashMap<>();

  void lock(ByteBuffer row) throws IOException {
    Lock lock = locks.compute(row, (key, known) -> join(known == null ? new Lock() : known));
    boolean taken = false;
    try {
      taken = lock.turn.tryAcquire(Failures.PATIENCE_MS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      throw Failures.interrupted();
    } finally {
      if (!taken) leave(row);
    }
    if (!taken) throw Failures.passing("another write holds the row");
  }

  void unlock(ByteBuffer row) {
    locks.get(row).turn.release();
    leave(row);
  }

  private static Lock join(Lock lock) {
    lock.users++;
    return lock;
  }

  private void leave(ByteBuffer row) {
    locks.compute(row, (key, lock) -> --lock.users == 0 ? null : lock);
  }
}
