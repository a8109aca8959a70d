package sidekey.hbase;

import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Query;
import org.apache.hadoop.hbase.security.AccessDeniedException;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Holds the reports of src/catalog/heat.h until the daemon collects them. The oldest make room, so
 * it stays small without a daemon, and whatever readers send.
 */
final class Mailbox {
  private static final byte[] POST = Bytes.toBytes("post "), COLLECT = Bytes.toBytes("collect ");
  private static final int ID_SIZE = 8, HEAD = POST.length + ID_SIZE;
  private static final int CAPACITY = 4 << 20, OVERHEAD = 32;

  private final Deque<byte[]> posts = new ArrayDeque<>();
  private long used;

  /** Null if the read's question is not for a mailbox. */
  byte[] reply(Query read) throws AccessDeniedException {
    byte[] question = Questions.bytesOf(read);
    if (Bytes.startsWith(question, POST) && question.length > HEAD) return post(question);
    if (!Bytes.startsWith(question, COLLECT) || question.length != COLLECT.length + ID_SIZE)
      return null;
    // Reports hold indexed values. HBase gives this filter to a user who may read only some.
    if (String.valueOf(read.getFilter()).contains("AccessControlFilter"))
      throw new AccessDeniedException("sidekey: collecting reports needs R on the whole table");
    return collect(Bytes.toLong(question, COLLECT.length));
  }

  private synchronized byte[] post(byte[] question) {
    posts.add(question);
    used += question.length + OVERHEAD;
    while (used > CAPACITY) used -= posts.remove().length + OVERHEAD;
    return HConstants.EMPTY_BYTE_ARRAY;
  }

  private synchronized byte[] collect(long index) {
    ByteArrayOutputStream reports = new ByteArrayOutputStream();
    for (Iterator<byte[]> each = posts.iterator(); each.hasNext(); ) {
      byte[] post = each.next();
      if (Bytes.toLong(post, POST.length) != index) continue;
      reports.write(Bytes.toBytes(post.length - HEAD), 0, Integer.BYTES);
      reports.write(post, HEAD, post.length - HEAD);
      used -= post.length + OVERHEAD;
      each.remove();
    }
    return reports.toByteArray();
  }
}
