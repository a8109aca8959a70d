package sidekey.spark;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Locale;

/** The native library, which holds all index logic. Text passes to and from it as UTF-8. */
final class Library {
  /** The first finds the others beside it. */
  private static final String[] FILES = {
    "libsidekey_spark.so", "libjansson.so.4", "libprotobuf-c.so.1"
  };

  private static boolean loaded;

  private Library() {}

  /** What the library throws. */
  static final class Failure extends IOException {
    private static final long serialVersionUID = 1;

    Failure(byte[] message) {
      super(new String(message, StandardCharsets.UTF_8));
    }
  }

  static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  /** Comes before any native call. */
  static synchronized void require() throws IOException {
    if (loaded) return;
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String source = "/native/" + os + "-" + System.getProperty("os.arch") + "/";
    File folder = Files.createTempDirectory("sidekey").toFile();
    try {
      for (String name : FILES) unpack(source + name, new File(folder, name));
      System.load(new File(folder, FILES[0]).getAbsolutePath());
      loaded = true;
    } catch (FileNotFoundException | LinkageError e) {
      throw new Failure(utf8("the native library does not load: " + e.getMessage()));
    } finally {
      for (String name : FILES) Files.deleteIfExists(new File(folder, name).toPath());
      Files.delete(folder.toPath());
    }
  }

  private static void unpack(String resource, File file) throws IOException {
    try (InputStream bytes = Library.class.getResourceAsStream(resource)) {
      if (bytes == null) throw new FileNotFoundException("the jar has no " + resource);
      Files.copy(bytes, file.toPath());
    }
  }
}
