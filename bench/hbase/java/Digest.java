/* Reduces the rows that were read to a count and a hash, as c/session.c does. Order counts in a
 * page, and not in a range, which asks for none. */

import java.math.BigDecimal;

final class Digest {
  long rows, hash;

  /** A bit for each column that is hashed. */
  int columns;

  /** Takes a row whose values are placed by column. */
  void add(Shape shape, Shape.Operation kind, Object[] row) {
    rows++;
    if (columns == 0) {
      return;
    }
    long rowHash = 0;
    for (int column : shape.selected(kind)) {
      if ((columns >> column & 1) != 0) {
        for (char letter : (text(row[column]) + ",").toCharArray()) {
          rowHash = (rowHash ^ letter) * 0x100000001B3L;
        }
      }
    }
    hash = hash * (kind.isPaged() ? 31 : 1) + rowHash;
  }

  private static String text(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal.setScale(2).toPlainString();
    }
    return value == null ? "" : value.toString();
  }
}
