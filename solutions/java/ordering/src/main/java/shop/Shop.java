package shop;

import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;

/** Where events take effect. An IOException is a fault that may pass. */
final class Shop {
  private final String url = System.getenv("LAB_SHOP_URL");
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** Reads the sequence of the order's event that took effect last from the ledger; 0 for none. */
  int lastApplied(String orderId) throws IOException, InterruptedException {
    String query = "?orderId=" + URLEncoder.encode(orderId, StandardCharsets.UTF_8);
    return Integer.parseInt(call(request("/last-applied" + query)));
  }

  /** Makes the event take effect, every time. */
  void apply(Event event) throws IOException, InterruptedException {
    call(request("/work").POST(BodyPublishers.ofString(event.json())));
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(url + path));
  }

  private String call(HttpRequest.Builder request) throws IOException, InterruptedException {
    var response = http.send(request.build(), BodyHandlers.ofString());
    if (response.statusCode() != 200) {
      throw new IOException("The shop answered " + response.statusCode());
    }
    return response.body();
  }
}
