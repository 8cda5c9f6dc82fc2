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

  /** Ships the order. An IOException is a fault that may pass. */
  void ship(Order order) throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(work)
            .header("Content-Type", "application/json")
            .POST(BodyPublishers.ofString(order.json()))
            .build();
    int status = http.send(request, BodyHandlers.discarding()).statusCode();
    if (status != 200) {
      throw new IOException("The shop answered " + status);
    }
  }
}
