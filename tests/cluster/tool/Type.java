/* The ways in which Java applications turn values into bytes, each by the library call that such
 * an application would use. Times are given and printed as epoch milliseconds, except in text().
 *
 *   hex                      the bytes themselves
 *   string, boolean, short, int, long, float, double, decimal      Bytes.toBytes
 *   text(T)                  toString of one of those, or of date (LocalDate) or timestamp
 *   padded(N)                String.format with %0Nd
 *   date(PATTERN,ZONE)       SimpleDateFormat
 *   phoenix(SQL_TYPE)        Phoenix's PDataType; VARBINARY is given in hex
 */

import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.text.ParsePosition;
import java.text.SimpleDateFormat;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Date;
import java.util.Locale;
import java.util.TimeZone;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.phoenix.schema.types.PDataType;

record Type(Function<String, byte[]> encoder, Function<byte[], Object> decoder) {
  private static final Pattern NAME = Pattern.compile("([a-z]+)(?:\\((.*?)\\))?");
  private static final Pattern VALUE =
      Pattern.compile("([a-z]+(?:\\(.*?\\))?):(.*)", Pattern.DOTALL);
  private static final Pattern ESCAPE = Pattern.compile("\\\\x(\\p{XDigit}{2})");
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\x00-\\x20\\x7F\\\\]");

  /** The bytes of TYPE:TEXT, or of bare text. */
  static byte[] bytesOf(String value) {
    Matcher typed = VALUE.matcher(value);
    return typed.matches() ? named(typed.group(1)).encoder.apply(typed.group(2)) : unescape(value);
  }

  String print(byte[] bytes) {
    return decoder.apply(bytes).toString();
  }

  static Type named(String name) {
    Matcher parts = NAME.matcher(name);
    if (!parts.matches()) throw new IllegalArgumentException("there is no type " + name);
    String argument = parts.group(2) == null ? "" : Bytes.toString(unescape(parts.group(2)));
    return switch (parts.group(1)) {
      case "hex" -> new Type(Bytes::fromHex, Bytes::toHex);
      case "string" -> new Type(Type::unescape, Type::escape);
      case "boolean" -> new Type(s -> Bytes.toBytes(Boolean.parseBoolean(s)), Bytes::toBoolean);
      case "short" -> sized(2, s -> Bytes.toBytes(Short.parseShort(s)), Bytes::toShort);
      case "int" -> sized(4, s -> Bytes.toBytes(Integer.parseInt(s)), Bytes::toInt);
      case "long" -> sized(8, s -> Bytes.toBytes(Long.parseLong(s)), Bytes::toLong);
      case "float" -> sized(4, s -> Bytes.toBytes(Float.parseFloat(s)), Bytes::toFloat);
      case "double" -> sized(8, s -> Bytes.toBytes(Double.parseDouble(s)), Bytes::toDouble);
      case "decimal" -> new Type(s -> Bytes.toBytes(new BigDecimal(s)), Bytes::toBigDecimal);
      case "text" -> text(parser(argument));
      case "padded" -> padded(Integer.parseInt(argument));
      case "date" -> date(argument);
      case "phoenix" -> phoenix(argument);
      default -> throw new IllegalArgumentException("there is no type " + name);
    };
  }

  /** Bytes.toInt and its kin overlook bytes that follow the number, which a test must not. */
  private static Type sized(int size, Function<String, byte[]> to, Function<byte[], Object> from) {
    return new Type(
        to,
        bytes -> {
          if (bytes.length == size) return from.apply(bytes);
          throw new IllegalArgumentException(Bytes.toHex(bytes) + " is not " + size + " bytes");
        });
  }

  private static Function<String, Object> parser(String type) {
    return switch (type) {
      case "boolean" -> Boolean::valueOf;
      case "short" -> Short::valueOf;
      case "int" -> Integer::valueOf;
      case "long" -> Long::valueOf;
      case "float" -> Float::valueOf;
      case "double" -> Double::valueOf;
      case "decimal" -> BigDecimal::new;
      case "date" -> LocalDate::parse;
      case "timestamp" -> Timestamp::valueOf;
      default -> throw new IllegalArgumentException("there is no type text(" + type + ")");
    };
  }

  private static Type text(Function<String, Object> parser) {
    Function<byte[], byte[]> respell =
        bytes -> Bytes.toBytes(parser.apply(Bytes.toString(bytes)).toString());
    return new Type(s -> respell.apply(unescape(s)), bytes -> escape(respell.apply(bytes)));
  }

  private static Type padded(int digits) {
    return sized(
        digits,
        s -> Bytes.toBytes(String.format(Locale.ROOT, "%0" + digits + "d", Long.parseLong(s))),
        bytes -> Long.parseLong(Bytes.toString(bytes)));
  }

  private static Type date(String patternAndZone) {
    int comma = patternAndZone.lastIndexOf(',');
    SimpleDateFormat format = new SimpleDateFormat(patternAndZone.substring(0, comma), Locale.ROOT);
    format.setTimeZone(TimeZone.getTimeZone(ZoneId.of(patternAndZone.substring(comma + 1))));
    return new Type(
        s -> Bytes.toBytes(format.format(new Date(Long.parseLong(s)))),
        bytes -> {
          String text = Bytes.toString(bytes);
          ParsePosition end = new ParsePosition(0);
          Date date = format.parse(text, end);
          if (date != null && end.getIndex() == text.length()) return date.getTime();
          throw new IllegalArgumentException(text + " does not match " + format.toPattern());
        });
  }

  private static Type phoenix(String sqlType) {
    PDataType<?> type = PDataType.fromSqlTypeName(sqlType);
    Function<String, Object> parser =
        switch (sqlType) {
          case "VARCHAR" -> s -> Bytes.toString(unescape(s));
          case "VARBINARY" -> Bytes::fromHex;
          case "DATE" -> s -> new java.sql.Date(Long.parseLong(s));
          case "TIMESTAMP" -> s -> new Timestamp(Long.parseLong(s));
          default -> type::toObject;
        };
    return new Type(s -> type.toBytes(parser.apply(s)), bytes -> printable(type.toObject(bytes)));
  }

  private static Object printable(Object value) {
    if (value instanceof String text) return escape(Bytes.toBytes(text));
    if (value instanceof byte[] bytes) return Bytes.toHex(bytes);
    if (value instanceof Date date) return date.getTime();
    return value;
  }

  static byte[] unescape(String text) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    int done = 0;
    for (Matcher escape = ESCAPE.matcher(text); escape.find(); done = escape.end()) {
      bytes.writeBytes(Bytes.toBytes(text.substring(done, escape.start())));
      bytes.write(Integer.parseInt(escape.group(1), 16));
    }
    bytes.writeBytes(Bytes.toBytes(text.substring(done)));
    return bytes.toByteArray();
  }

  /** Bytes that are not UTF-8 are lost: print those as hex. */
  static String escape(byte[] bytes) {
    return UNPRINTABLE
        .matcher(Bytes.toString(bytes))
        .replaceAll(found -> String.format("\\\\x%02X", (int) found.group().charAt(0)));
  }
}
