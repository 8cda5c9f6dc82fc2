package shop;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;

/** Where work takes effect. It does not validate: it takes whatever it is given. */
final class Shop {
  private final URI work = URI.create(System.getenv("LAB_SHOP_URL") + "/work");
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** Charges for the order, every time. An IOException is a fault that may pass. */
  void charge(Order order) throws CardDeclinedException, IOException, InterruptedException {
    post(order, HttpRequest.newBuilder(work));
  }

  /** Charges for the order, unless the shop has already charged under this key. */
  void chargeOnce(Order order, String key)
      throws CardDeclinedException, IOException, InterruptedException {
    post(order, HttpRequest.newBuilder(work).header("Idempotency-Key", key));
  }

  private void post(Order order, HttpRequest.Builder request)
      throws CardDeclinedException, IOException, InterruptedException {
    request.header("Content-Type", "application/json").POST(BodyPublishers.ofString(order.json()));
    int status = http.send(request.build(), BodyHandlers.discarding()).statusCode();
    if (status == 402) {
      throw new CardDeclinedException(order);
    }
    if (status != 200) {
      throw new IOException("The shop answered " + status);
    }
  }
}
