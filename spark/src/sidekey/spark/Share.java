package sidekey.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;

/** What one of Spark's tasks does: the calls of src/index/share.h. */
final class Share {
  private Share() {}

  private static native long open(Store store, byte[] spillFolder, byte[] orders)
      throws IOException;

  private static native void close(long share);

  private static native void map(long share, byte[] input) throws IOException;

  /** Returns null at the end. */
  private static native byte[] next(long share, int[] part) throws IOException;

  private static native void take(long share, byte[] block) throws IOException;

  private static native byte[] reduce(long share) throws IOException;

  /** The library asks this often. */
  static boolean isWanted() {
    return !TaskContext.get().isInterrupted();
  }

  /** The share lasts until the task ends, however it does. */
  private static long begin(Store store, byte[] orders) throws IOException {
    Library.require();
    long share = open(store, Library.utf8(System.getProperty("java.io.tmpdir")), orders);
    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> close(share));
    return share;
  }

  /** Reads an input, and returns its blocks, each under the number of its part. */
  static Iterator<Tuple2<Integer, byte[]>> blocksOf(Store store, byte[] orders, byte[] input)
      throws IOException {
    long share = begin(store, orders);
    map(share, input);
    return new Iterator<Tuple2<Integer, byte[]>>() {
      private final int[] part = new int[1];
      private byte[] block = Share.next(share, part);

      @Override
      public boolean hasNext() {
        return block != null;
      }

      @Override
      public Tuple2<Integer, byte[]> next() {
        if (block == null) throw new NoSuchElementException();
        Tuple2<Integer, byte[]> pair = new Tuple2<>(part[0], block);
        try {
          block = Share.next(share, part);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
        return pair;
      }
    };
  }

  /** Returns the one result of a part. */
  static Iterator<byte[]> resultOf(
      Store store, byte[] orders, Iterator<Tuple2<Integer, byte[]>> blocks) throws IOException {
    long share = begin(store, orders);
    while (blocks.hasNext()) take(share, blocks.next()._2());
    return Collections.singleton(reduce(share)).iterator();
  }
}
