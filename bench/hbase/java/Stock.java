/* HBase's own client, writing plain Puts and knowing of no index. Values are as Bytes.toBytes gives
 * them, which is Sidekey's default encoding. */

import java.io.IOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

final class Stock implements Session {
  static final byte[] FAMILY = Bytes.toBytes("info");

  final Table table;
  private final Shape shape;
  private final byte[][] qualifiers;

  Stock(Connection connection, Shape shape, String name) throws IOException {
    this.shape = shape;
    table = connection.getTable(TableName.valueOf(name));
    qualifiers = Arrays.stream(shape.names).map(Bytes::toBytes).toArray(byte[][]::new);
  }

  static byte[] encode(Object value) {
    if (value instanceof String text) {
      return Bytes.toBytes(text);
    }
    return value instanceof Long number ? Bytes.toBytes(number) : Bytes.toBytes((BigDecimal) value);
  }

  Object decode(int column, byte[] bytes, int offset, int length) {
    return switch (shape.types[column]) {
      case TEXT -> Bytes.toString(bytes, offset, length);
      case DECIMAL -> Bytes.toBigDecimal(bytes, offset, length);
      case BIGINT, TIMESTAMP -> Long.valueOf(Bytes.toLong(bytes, offset, length));
    };
  }

  Object[] decode(Result result) {
    Object[] row = new Object[qualifiers.length];
    for (int column = 0; column < row.length; column++) {
      byte[] bytes =
          column == Shape.KEY ? result.getRow() : result.getValue(FAMILY, qualifiers[column]);
      row[column] = bytes == null ? null : decode(column, bytes, 0, bytes.length);
    }
    return row;
  }

  /** One Put goes alone, which is faster than as a batch. */
  static void put(Table table, List<Put> puts) throws IOException {
    if (puts.size() == 1) {
      table.put(puts.get(0));
    } else {
      table.put(puts);
    }
  }

  private Put putOf(Object[] row) {
    Put put = new Put(encode(row[Shape.KEY]));
    for (int column : shape.filled) {
      if (column != Shape.KEY && !(column == Shape.OWNER && shape.keyedByOwner)) {
        put.addColumn(FAMILY, qualifiers[column], encode(row[column]));
      }
    }
    return put;
  }

  @Override
  public void insert(List<Object[]> rows) throws IOException {
    put(table, rows.stream().map(this::putOf).toList());
  }

  @Override
  public void update(Shape.Change change) throws IOException {
    byte[] value = encode(shape.value(change.column(), change.number()));
    Put put = new Put(encode(shape.key(change.row())));
    table.put(put.addColumn(FAMILY, qualifiers[change.column()], value));
  }

  @Override
  public void read(Digest sum, Shape.Question question) {
    throw new UnsupportedOperationException("the stock client reads no index");
  }

  @Override
  public void close() throws IOException {
    table.close();
  }
}
