package sidekey.hbase;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.hbase.RegionTooBusyException;

/** Failures as clients get them. They have only HBase's own exceptions on their class path. */
final class Failures {
  /** The longest that a handler waits for any one thing. Riding out more is left to the client. */
  static final long PATIENCE_MS = 10_000;

  private Failures() {}

  /** One after which every client backs off and tries again. */
  static IOException passing(String message) {
    return new RegionTooBusyException("sidekey: " + message);
  }

  /** The innermost cause, on one line. */
  static String causeOf(Throwable failure) {
    while (failure.getCause() != null) failure = failure.getCause();
    String text = failure.getClass().getSimpleName() + ": " + failure.getMessage();
    return text.split("\n", 2)[0];
  }

  static <T> T await(Future<T> future) throws IOException {
    try {
      return future.get(PATIENCE_MS, TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException ? (IOException) e.getCause() : new IOException(e);
    } catch (TimeoutException e) {
      throw new IOException("no answer in " + PATIENCE_MS + " ms");
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  static void sleep(long ms) throws IOException {
    try {
      Thread.sleep(ms);
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  static IOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("sidekey: interrupted");
  }

  static long steadyMs() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }
}
