package sidekey.hbase;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import org.apache.hadoop.hbase.DoNotRetryIOException;

/** The native library, which holds all index logic. src/server/hook.h describes its calls. */
final class Core {
  private static volatile boolean loaded;

  private Core() {}

  static native byte[] compile(ByteBuffer room, byte[] record) throws IOException;

  static native byte[] plan(ByteBuffer room, byte[] rows, int size) throws IOException;

  static native byte[] nameRows(ByteBuffer room, byte[] entries, int size) throws IOException;

  static native String version();

  /** Comes before any other call. A failure is not kept, so that mending its cause is enough. */
  static void require() throws IOException {
    if (!loaded) load();
  }

  private static synchronized void load() throws IOException {
    if (loaded) return;
    String platform =
        System.getProperty("os.name").toLowerCase(Locale.ROOT)
            + "-"
            + System.getProperty("os.arch");
    try {
      load("/native/" + platform + "/libjansson.so.4");
      load("/native/" + platform + "/libsidekey_hook.so");
      version();
      loaded = true;
    } catch (IOException | LinkageError e) {
      throw new DoNotRetryIOException(
          "sidekey: the coprocessor's native library for " + platform + " does not load: " + e, e);
    }
  }

  /** A JVM loads a file once, and an upgraded jar has another class loader: hence a new name. */
  private static void load(String resource) throws IOException {
    try (InputStream bytes = Core.class.getResourceAsStream(resource)) {
      if (bytes == null) throw new FileNotFoundException("the jar has no " + resource);
      Path file = Files.createTempFile("sidekey", ".so");
      try {
        Files.copy(bytes, file, StandardCopyOption.REPLACE_EXISTING);
        System.load(file.toAbsolutePath().toString());
      } finally {
        Files.delete(file);
      }
    }
  }
}
