/* Bulk loads, as a MapReduce job ends: HFiles written outside the servers, then handed to them. */

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.apache.hadoop.hbase.util.Bytes;

record Loads(Configuration settings) {
  private static List<Cell> cells(Command command) throws IOException {
    List<Mutation> mutations = new ArrayList<>(Writes.mutations(command));
    if (mutations.isEmpty()) Rows.filling(command).forEach(mutations::add);
    List<Cell> cells = new ArrayList<>();
    mutations.forEach(mutation -> mutation.getFamilyCellMap().values().forEach(cells::addAll));
    long now = System.currentTimeMillis();
    for (Cell cell : cells) PrivateCellUtil.updateLatestStamp(cell, now);
    cells.sort(CellComparator.getInstance());
    return cells;
  }

  private void write(FileSystem files, Path file, List<Cell> cells) throws IOException {
    try (HFile.Writer writer =
        HFile.getWriterFactoryNoCache(settings)
            .withPath(files, file)
            .withFileContext(new HFileContextBuilder().build())
            .create()) {
      for (Cell cell : cells) writer.append(cell);
    }
  }

  private static String family(Cell cell) {
    return Bytes.toString(CellUtil.cloneFamily(cell));
  }

  void load(Command command) throws IOException {
    Path folder = new Path(settings.get("hbase.fs.tmp.dir"), UUID.randomUUID().toString());
    FileSystem files = folder.getFileSystem(settings);
    List<Cell> cells = cells(command);
    try {
      for (String family : cells.stream().map(Loads::family).distinct().toList()) {
        List<Cell> own = cells.stream().filter(cell -> family(cell).equals(family)).toList();
        write(files, new Path(folder, family + "/cells"), own);
      }
      BulkLoadHFiles.create(settings).bulkLoad(command.table(), folder);
    } finally {
      files.delete(folder, true);
    }
  }
}
