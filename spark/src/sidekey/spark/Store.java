package sidekey.spark;

import java.io.Serializable;

/** How the driver and each task open the cluster. The native library reads these fields. */
final class Store implements Serializable {
  private static final long serialVersionUID = 1;

  final byte[] address;
  final long timeoutMs; // 0 for the default

  Store(String address, long timeoutMs) {
    this.address = Library.utf8(address);
    this.timeoutMs = timeoutMs;
  }
}
