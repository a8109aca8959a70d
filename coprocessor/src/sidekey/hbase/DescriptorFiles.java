package sidekey.hbase;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.CommonFSUtils;

/**
 * Tells a truncation or a restore from a table that was merely disabled. HBase's API does not, but
 * the first two write the file that holds the table's descriptor anew.
 */
final class DescriptorFiles {
  private static final Map<TableName, Sighting> SEEN = new HashMap<>();

  private static final class Sighting {
    final String file;
    final long at = Failures.steadyMs();

    Sighting(String file) {
      this.file = file;
    }
  }

  private DescriptorFiles() {}

  /** Text that changes whenever the file is written. */
  static String describe(Configuration settings, TableName table) throws IOException {
    Path folder =
        new Path(
            CommonFSUtils.getTableDir(CommonFSUtils.getRootDir(settings), table), ".tabledesc");
    TreeSet<String> files = new TreeSet<>();
    try {
      for (FileStatus file : folder.getFileSystem(settings).listStatus(folder))
        files.add(file.getPath().getName() + "@" + file.getModificationTime());
    } catch (FileNotFoundException e) {
      return "none";
    }
    return files.toString();
  }

  /**
   * Readers check a table every quarter of a lease. So after a truncation or a restore no region
   * opens sooner than that, and no reader can see the new rows and still trust the old index.
   */
  static void outwaitReaders(Configuration settings, Attachment attachment) throws IOException {
    String file = describe(settings, attachment.table);
    long since;
    synchronized (SEEN) {
      Sighting now = new Sighting(file);
      since = SEEN.merge(attachment.table, now, (old, n) -> old.file.equals(file) ? old : n).at;
    }
    long left = since + attachment.leaseMs / 4 + 1 - Failures.steadyMs();
    if (left > 0) Failures.sleep(left);
  }
}
