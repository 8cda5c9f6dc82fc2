package shop;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;

/** Where work takes effect. */
final class Shop {
  private static final int TRIES = 3;

  private final URI work = URI.create(System.getenv("LAB_SHOP_URL") + "/work");
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** Charges for the order, unless the shop has under this key. It is false if every try failed. */
  boolean charge(Order order, String key) throws InterruptedException {
    // TODO (hang): for how long does this request wait?
    HttpRequest request =
        HttpRequest.newBuilder(work)
            .header("Idempotency-Key", key)
            .POST(BodyPublishers.ofString(order.json()))
            .build();
    for (int attempt = 1; attempt <= TRIES; attempt++) {
      try {
        int status = http.send(request, BodyHandlers.discarding()).statusCode();
        if (status == 200) {
          return true;
        }
        System.err.println("Error: the shop answered " + status + " for " + order.businessId());
      } catch (IOException e) {
        System.err.println("Error: no answer for " + order.businessId() + ": " + e);
      }
    }
    return false;
  }
}
