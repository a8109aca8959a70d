/* The rows of a table, and what the numbered operations of each workload ask for. It computes the
 * same as c/shape.c, whose header has the terms. */

import java.math.BigDecimal;
import java.util.Iterator;
import java.util.stream.IntStream;

final class Shape {
  static final int KEY = 0, OWNER = 1, STATE = 2, TIME = 3, AMOUNT = 4, NOTE = 5;
  static final int PAGE_ROWS = 20, BATCH_ROWS = 500;
  private static final int MAX_COLUMNS = 16;
  private static final long FIRST_TIME_MS = 1_700_000_000_000L, STRIDE = 1_000_000_007;

  enum Type {
    TEXT,
    BIGINT,
    DECIMAL,
    TIMESTAMP
  }

  enum Operation {
    PAGE,
    RANGE,
    LOOKUP_PAGE,
    LOOKUP_RANGE,
    INSERT,
    BATCH,
    UPDATE,
    UPDATE_HOT,
    UPDATE_NOTE,
    LOAD;

    boolean reads() {
      return compareTo(INSERT) < 0;
    }

    boolean isCovered() {
      return this == PAGE || this == RANGE;
    }

    boolean isPaged() {
      return this == PAGE || this == LOOKUP_PAGE;
    }

    int step() {
      return this == BATCH || this == LOAD ? BATCH_ROWS : 1;
    }
  }

  record Question(Operation kind, long state, long from, long to) {}

  record Change(long row, int column, long number) {}

  final long rows, owners, states, block;
  final boolean keyedByOwner;
  final String[] names;
  final Type[] types;

  /** The columns that an insert fills. */
  final int[] filled;

  private final boolean clustered;
  private final int[] widths, covered = {KEY, STATE, AMOUNT}, lookedUp;

  Shape(Iterator<String> fields) {
    rows = Long.parseLong(fields.next());
    owners = Long.parseLong(fields.next());
    states = Long.parseLong(fields.next());
    block = Long.parseLong(fields.next());
    clustered = fields.next().equals("1");
    keyedByOwner = fields.next().equals("1");
    int count = Integer.parseInt(fields.next());
    names = new String[count];
    types = new Type[count];
    widths = new int[count];
    for (int i = 0; i < count; i++) {
      names[i] = fields.next();
      types[i] = Type.valueOf(fields.next());
      widths[i] = Integer.parseInt(fields.next());
    }
    filled = IntStream.range(0, count).filter(column -> column != NOTE).toArray();
    lookedUp = IntStream.range(0, count).filter(column -> column != TIME).toArray();
  }

  int[] selected(Operation kind) {
    return kind.isCovered() ? covered : lookedUp;
  }

  private static long mix(long n) {
    for (int round = 0; round < 3; round++) {
      n = (n + 1) * 0x9E3779B97F4A7C15L;
      n ^= n >>> 31;
    }
    return n;
  }

  /** Long.remainderUnsigned, under a name that fits a line. */
  private static long below(long noise, long bound) {
    return Long.remainderUnsigned(noise, bound);
  }

  long number(int column, long row) {
    long owner = row % owners, noise = mix(row * MAX_COLUMNS + column);
    long prefix = (owner << 32) / owners;
    return switch (column) {
      case KEY -> clustered ? prefix << 32 | row : noise;
      case OWNER -> keyedByOwner ? prefix : owner;
      case STATE -> below(noise, states);
      case TIME -> row;
      default -> types[column] == Type.TEXT ? noise : below(noise, 1_000_000);
    };
  }

  /** A String, a BigDecimal, or a Long, which for a TIMESTAMP is in milliseconds. */
  Object value(int column, long number) {
    return switch (types[column]) {
      case BIGINT -> Long.valueOf(number);
      case DECIMAL -> BigDecimal.valueOf(number, 2);
      case TIMESTAMP -> Long.valueOf(FIRST_TIME_MS + number * 1000);
      case TEXT -> digits(number, widths[column]);
    };
  }

  private static String digits(long number, int width) {
    char[] text = new char[width];
    for (int i = 0; i < width; i++) {
      text[width - 1 - i] = "0123456789abcdef".charAt((int) (number >>> (i % 16 * 4) & 15));
    }
    return new String(text);
  }

  Object key(long row) {
    return value(KEY, number(KEY, row));
  }

  Object owner(long row) {
    return value(OWNER, number(OWNER, row));
  }

  /** The row as it is inserted, by column. */
  Object[] row(long row) {
    Object[] values = new Object[names.length];
    for (int column : filled) {
      values[column] = value(column, number(column, row));
    }
    return values;
  }

  Question question(Operation kind, long serial) {
    long noise = mix(serial), other = mix(noise);
    if (kind.isCovered()) {
      long first = below(noise, owners / block / 2) * 2 * block;
      long from = first + (kind.isPaged() ? below(other, block) : 0);
      return new Question(kind, 0, from, first + block);
    }
    if (keyedByOwner) {
      return new Question(kind, below(other, states), below(noise, owners), rows / 2);
    }
    long span = (kind.isPaged() ? PAGE_ROWS * 5 : block * (rows / owners)) * states;
    long from = below(noise, rows / 2 - span + 1);
    return new Question(kind, below(other, states), from, from + span);
  }

  private long writableRow(long place) {
    long pairs = rows / block / 2;
    return ((pairs / 2 + place / block) * 2 + 1) * block + place % block;
  }

  Change change(Operation kind, long serial) {
    long existing = rows / 4;
    long cold = writableRow(serial % existing * STRIDE % existing);
    return switch (kind) {
      case UPDATE_HOT -> new Change(writableRow(serial % 2), STATE, serial / 2 % states);
      case UPDATE_NOTE -> new Change(cold, NOTE, mix(serial));
      case UPDATE ->
          new Change(cold, STATE, (number(STATE, cold) + 1 + serial / existing) % states);
      default -> {
        long row = kind == Operation.LOAD ? serial : writableRow(existing + serial);
        yield new Change(row, STATE, number(STATE, row));
      }
    };
  }
}
