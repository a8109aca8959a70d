package sidekey.hbase;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.gson.Gson;
import org.apache.hbase.thirdparty.com.google.gson.JsonElement;
import org.apache.hbase.thirdparty.com.google.gson.JsonObject;

/** One revision of a table's catalog record. Only C understands it, and is asked when needed. */
final class Definition {
  private static final int FIRST_ROOM = 64 << 10, LARGEST_ROOM = 1 << 30;

  final byte[] record; // empty if the table has none
  final long revision;

  /** Told without C, so that disabling the indexes frees writes even if C does not load. */
  final boolean hasIndexes;

  private final Attachment attachment;
  private volatile Compiled compiled;

  Definition(byte[] record, Attachment attachment) {
    this.record = record;
    this.attachment = attachment;
    JsonObject json = new Gson().fromJson(Bytes.toString(record), JsonObject.class);
    revision = json == null ? 0 : json.get("revision").getAsLong();
    hasIndexes = json != null && maintainsAny(json);
  }

  private static boolean maintainsAny(JsonObject table) {
    for (JsonElement each : table.getAsJsonArray("indexes")) {
      JsonObject index = each.getAsJsonObject();
      if (index.get("maintenance").getAsString().equals("coprocessor")
          && !index.get("state").getAsString().equals("idle")) return true;
    }
    return false;
  }

  /** The record as C parsed it. */
  static final class Compiled {
    final List<Index> indexes = new ArrayList<>();

    /** What any of them depends on. */
    final Columns columns = new Columns();

    /** Holds C's structures, which therefore go when nothing can use them any more. */
    private final ByteBuffer room;

    private Compiled(ByteBuffer room, ByteBuffer summary, Attachment attachment) {
      this.room = room;
      for (int left = summary.getInt(); left > 0; left--)
        indexes.add(new Index(summary, attachment));
      for (Index index : indexes) columns.addAll(index.columns);
    }

    ByteBuffer plan(Packer rows) throws IOException {
      try {
        return ByteBuffer.wrap(Core.plan(room, rows.array(), rows.size()));
      } catch (IOException e) {
        throw refusal(e);
      }
    }

    ByteBuffer nameRows(Packer entries) throws IOException {
      return ByteBuffer.wrap(Core.nameRows(room, entries.array(), entries.size()));
    }

    /** The local index in that family, or null. */
    Index local(byte[] family) {
      for (Index index : indexes)
        if (index.isLocal && Bytes.equals(index.family, family)) return index;
      return null;
    }
  }

  Compiled compiled() throws IOException {
    return compiled != null ? compiled : compile();
  }

  private synchronized Compiled compile() throws IOException {
    Core.require();
    for (int size = FIRST_ROOM; compiled == null; size *= 4) {
      ByteBuffer room = ByteBuffer.allocateDirect(size);
      try {
        byte[] summary = Core.compile(room, record);
        if (summary.length > 0) compiled = new Compiled(room, ByteBuffer.wrap(summary), attachment);
        else if (size == LARGEST_ROOM) throw new IOException("the definition is too large");
      } catch (IOException e) {
        throw refusal(e);
      }
    }
    return compiled;
  }

  private static IOException refusal(IOException fromC) {
    return new DoNotRetryIOException("sidekey: " + fromC.getMessage());
  }
}
