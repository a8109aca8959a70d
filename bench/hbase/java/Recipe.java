/* Indexes kept by hand: put to the index tables and then the data table; scan an index, then get
 * the rows in batches. A crash or a race leaves it wrong, so its writes are only a reference.
 *
 *     TABLE_by_owner    owner | inverted time | key  ->  state | amount
 *     TABLE_by_state    state | inverted time | key  ->  nothing
 *
 * Every part but the last of a key or a value has a fixed width. */

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

final class Recipe implements Session {
  private static final int GETS_PER_BATCH = 50;
  private static final byte[] EMPTY = {};

  private final Shape shape;
  private final Stock data;
  private final Table byOwner, byState;
  private final int ownerWidth, stateWidth;

  Recipe(Connection connection, Shape shape, String name) throws IOException {
    this.shape = shape;
    data = new Stock(connection, shape, name);
    byOwner = connection.getTable(TableName.valueOf(name + "_by_owner"));
    byState = connection.getTable(TableName.valueOf(name + "_by_state"));
    ownerWidth = encode(Shape.OWNER, 0).length;
    stateWidth = encode(Shape.STATE, 0).length;
  }

  private byte[] encode(int column, long number) {
    return Stock.encode(shape.value(column, number));
  }

  private static byte[] inverted(Object time) {
    return Bytes.toBytes(Long.MAX_VALUE - (Long) time);
  }

  private static byte[] entryKey(Object[] row, int column) {
    return Bytes.add(
        Stock.encode(row[column]), inverted(row[Shape.TIME]), Stock.encode(row[Shape.KEY]));
  }

  private void putEntries(List<Object[]> rows) throws IOException {
    List<Put> ofOwners = new ArrayList<>(), ofStates = new ArrayList<>();
    for (Object[] row : rows) {
      byte[] covered = Bytes.add(Stock.encode(row[Shape.STATE]), Stock.encode(row[Shape.AMOUNT]));
      ofOwners.add(new Put(entryKey(row, Shape.OWNER)).addColumn(Stock.FAMILY, EMPTY, covered));
      ofStates.add(new Put(entryKey(row, Shape.STATE)).addColumn(Stock.FAMILY, EMPTY, EMPTY));
    }
    Stock.put(byOwner, ofOwners);
    Stock.put(byState, ofStates);
  }

  @Override
  public void insert(List<Object[]> rows) throws IOException {
    putEntries(rows);
    data.insert(rows);
  }

  @Override
  public void update(Shape.Change change) throws IOException {
    if (change.column() != Shape.STATE) {
      data.update(change);
      return;
    }
    Object[] row = data.decode(data.table.get(new Get(Stock.encode(shape.key(change.row())))));
    byte[] oldEntry = entryKey(row, Shape.STATE);
    row[Shape.STATE] = shape.value(Shape.STATE, change.number());
    putEntries(List.<Object[]>of(row));
    data.update(change);
    if (!Arrays.equals(oldEntry, entryKey(row, Shape.STATE))) {
      byState.delete(new Delete(oldEntry));
    }
  }

  @Override
  public void read(Digest sum, Shape.Question question) throws IOException {
    Scan scan = new Scan().setReadType(Scan.ReadType.PREAD);
    if (question.kind().isPaged()) {
      scan.setLimit(Shape.PAGE_ROWS).setCaching(Shape.PAGE_ROWS);
    }
    if (question.kind().isCovered()) {
      readCovered(sum, question, scan);
    } else {
      lookUp(sum, question, scan);
    }
  }

  private void readCovered(Digest sum, Shape.Question q, Scan scan) throws IOException {
    scan.withStartRow(encode(Shape.OWNER, q.from()));
    scan.withStopRow(encode(Shape.OWNER, q.kind().isPaged() ? q.from() + 1 : q.to()));
    Object[] row = new Object[shape.names.length];
    int skipped = ownerWidth + Long.BYTES;
    try (ResultScanner entries = byOwner.getScanner(scan)) {
      for (Result entry : entries) {
        Cell cell = entry.rawCells()[0];
        byte[] value = cell.getValueArray();
        int at = cell.getValueOffset(), rest = cell.getValueLength() - stateWidth;
        row[Shape.KEY] =
            Bytes.toString(
                cell.getRowArray(), cell.getRowOffset() + skipped, cell.getRowLength() - skipped);
        row[Shape.STATE] = data.decode(Shape.STATE, value, at, stateWidth);
        row[Shape.AMOUNT] = data.decode(Shape.AMOUNT, value, at + stateWidth, rest);
        sum.add(shape, q.kind(), row);
      }
    }
  }

  private void lookUp(Digest sum, Shape.Question q, Scan scan) throws IOException {
    byte[] state = encode(Shape.STATE, q.state());
    scan.withStartRow(Bytes.add(state, inverted(shape.value(Shape.TIME, q.to() - 1))));
    scan.withStopRow(Bytes.add(state, inverted(shape.value(Shape.TIME, q.from() - 1))));
    try (ResultScanner entries = byState.getScanner(scan)) {
      for (Result[] batch; (batch = entries.next(GETS_PER_BATCH)).length > 0; ) {
        List<Get> gets = new ArrayList<>();
        for (Result entry : batch) {
          byte[] key = entry.getRow();
          gets.add(new Get(Arrays.copyOfRange(key, stateWidth + Long.BYTES, key.length)));
        }
        for (Result result : data.table.get(gets)) {
          sum.add(shape, q.kind(), data.decode(result));
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    data.close();
    byOwner.close();
    byState.close();
  }
}
