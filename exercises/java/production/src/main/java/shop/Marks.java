package shop;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** The orders that are done, in files that every instance sees. */
final class Marks {
  boolean has(Order order) {
    return Files.exists(fileOf(order));
  }

  void add(Order order) {
    try {
      Files.writeString(fileOf(order), "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path fileOf(Order order) {
    String name = URLEncoder.encode(order.businessId(), StandardCharsets.UTF_8);
    return Path.of(System.getenv("LAB_STATE_DIR"), name);
  }
}
