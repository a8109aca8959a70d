package sidekey.hbase;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.hadoop.hbase.util.Bytes;

/** Bytes on their way to C: big-endian numbers, and runs that follow their size in 4 bytes. */
final class Packer {
  private byte[] bytes = new byte[512];
  private int size;

  byte[] array() {
    return bytes;
  }

  int size() {
    return size;
  }

  byte[] toBytes() {
    return Arrays.copyOf(bytes, size);
  }

  /** Adds room, and returns where it starts. The array may be another afterwards. */
  int extend(int more) {
    int start = size;
    size = Math.addExact(size, more);
    if (size > bytes.length) bytes = Arrays.copyOf(bytes, Math.max(size, bytes.length * 2));
    return start;
  }

  Packer addByte(byte number) {
    int at = extend(1);
    bytes[at] = number;
    return this;
  }

  Packer addInt(int number) {
    int at = extend(4);
    Bytes.putInt(bytes, at, number);
    return this;
  }

  Packer addLong(long number) {
    int at = extend(8);
    Bytes.putLong(bytes, at, number);
    return this;
  }

  Packer addSized(byte[] run) {
    return addInt(run.length).add(run);
  }

  Packer add(byte[] run) {
    int at = extend(run.length);
    System.arraycopy(run, 0, bytes, at, run.length);
    return this;
  }

  /** Starts a run whose size is not known yet. Close it with what this returns. */
  int open() {
    return extend(4);
  }

  void close(int opened) {
    Bytes.putInt(bytes, opened, size - opened - 4);
  }

  static byte[] takeSized(ByteBuffer from) {
    int size = from.getInt();
    if (size > from.remaining()) throw new BufferUnderflowException();
    byte[] run = new byte[size];
    from.get(run);
    return run;
  }
}
