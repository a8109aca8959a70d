package sidekey.hbase;

import java.io.IOException;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.Query;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * What `sidekey` asks a region, in an attribute of a read. Unlike an endpoint, that needs no
 * protobuf, and HBase checks the caller's right to read first.
 *
 * <pre>
 *   hello        the version and the server's name, once the native library has loaded
 *   drain        nothing, once the writes that did not know today's indexes are over
 *   loads        how many bulk loads it is still indexing
 *   layout       the token, then a line for each family: 1 for a guest or 0, TTL in ms or 0,
 *                MIN_VERSIONS, name
 *   file TABLE   see DescriptorFiles
 *   post ID...   nothing; the first region's Mailbox keeps the rest, for the index of that ID
 *   collect ID   what was posted since, each with its size
 *   versions     of a scan: see Versions
 * </pre>
 */
final class Questions {
  /** No table can have it. */
  static final byte[] FAMILY = Bytes.toBytes(".sidekey");

  private Questions() {}

  /** Null if the read asks none. */
  static String of(Query read) {
    return Bytes.toString(bytesOf(read));
  }

  static byte[] bytesOf(Query read) {
    return read.getAttribute("sidekey");
  }

  static Cell answer(byte[] row, byte[] bytes) {
    return new KeyValue(row, FAMILY, HConstants.EMPTY_BYTE_ARRAY, 0, bytes);
  }

  private static String layoutOf(TableDescriptor table, Guests guests) {
    StringBuilder lines = new StringBuilder(table.getValue("sidekey.token"));
    for (ColumnFamilyDescriptor family : table.getColumnFamilies()) {
      lines.append('\n').append(guests.has(family.getName()) ? 1 : 0);
      lines.append(' ').append(Versions.ttlOf(family)).append(' ').append(family.getMinVersions());
      lines.append(' ').append(family.getNameAsString());
    }
    return lines.toString();
  }

  /** Null if only an attached table could answer, and `region` is null. */
  static byte[] reply(Query read, RegionCoprocessorEnvironment env, IndexedRegion region, int loads)
      throws IOException {
    byte[] mail = region != null && region.mailbox != null ? region.mailbox.reply(read) : null;
    if (mail != null) return mail;
    String text = replyInWords(of(read), env, region, loads);
    return text == null ? null : Bytes.toBytes(text);
  }

  private static String replyInWords(
      String question, RegionCoprocessorEnvironment env, IndexedRegion region, int loads)
      throws IOException {
    if (question.equals("hello")) {
      Core.require();
      return Core.version() + "\n" + env.getServerName();
    }
    if (region == null) return null;
    if (question.equals("loads")) return Integer.toString(loads);
    if (question.equals("layout"))
      return layoutOf(env.getRegion().getTableDescriptor(), region.guests);
    if (question.startsWith("file "))
      return DescriptorFiles.describe(
          env.getConfiguration(), region.catalog.attachment.resolve(question.substring(5)));
    if (!question.equals("drain"))
      throw new DoNotRetryIOException("sidekey: the coprocessor is too old: run sidekey upgrade");
    region.drain();
    return "";
  }
}
