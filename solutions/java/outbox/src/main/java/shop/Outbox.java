package shop;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;

/** The outbox table in the shop's database. */
final class Outbox {
  private final String url = System.getenv("LAB_SHOP_URL");
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** Reads the rows that are not marked as sent, oldest first. */
  List<Row> waiting() throws IOException, InterruptedException {
    return call(request("/outbox")).lines().map(Row::from).toList();
  }

  /** Commits to the database that the row needs no more sending. */
  void markSent(Row row) throws IOException, InterruptedException {
    call(request("/outbox/sent").POST(BodyPublishers.ofString(row.businessId())));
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
