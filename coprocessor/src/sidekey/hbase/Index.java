package sidekey.hbase;

import java.nio.ByteBuffer;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.Bytes;

/** Where an index's entries go, and which writes bear on it. */
final class Index {
  final long id;
  final String name;
  final TableName table;
  final TableName journal; // null if it has none
  final byte[] family;
  final boolean isLocal; // its table is the data table
  final Columns columns = new Columns();

  /** Its last failure, after which writes go straight to the journal for a moment. */
  volatile Entries.Outage outage;

  /** Takes one index off a summary, as src/server/hook.h draws it. */
  Index(ByteBuffer summary, Attachment attachment) {
    id = summary.getLong();
    name = Bytes.toString(Packer.takeSized(summary));
    table = attachment.resolve(Bytes.toString(Packer.takeSized(summary)));
    String journalName = Bytes.toString(Packer.takeSized(summary));
    journal = journalName.isEmpty() ? null : attachment.resolve(journalName);
    family = Packer.takeSized(summary);
    isLocal = table.equals(attachment.table);
    if (summary.get() != 0) columns.addEverything();
    for (int left = summary.getInt(); left > 0; left--)
      columns.add(Packer.takeSized(summary), Packer.takeSized(summary));
  }
}
