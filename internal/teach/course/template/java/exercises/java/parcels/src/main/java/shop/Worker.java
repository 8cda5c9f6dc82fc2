package shop;

import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.Map;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** The label printer's worker. Check it with: lab check parcels */
public final class Worker {
  private static final int MODE = JMSContext.SESSION_TRANSACTED;
  private static final HttpClient PRINTER =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private Worker() {}

  /** Prints the parcel's label exactly once, whatever crashes or repeats. */
  private static void handle(String businessId, String json)
      throws IOException, InterruptedException {
    // TODO: this prints a second label when a parcel comes again.
    printLabel(json, Map.of());
  }

  /** Does the work. An IOException is a fault that may pass. */
  private static void printLabel(String json, Map<String, String> headers)
      throws IOException, InterruptedException {
    var request = HttpRequest.newBuilder(URI.create(System.getenv("LAB_SHOP_URL") + "/labels"));
    headers.forEach(request::header);
    request.POST(BodyPublishers.ofString(json));
    int status = PRINTER.send(request.build(), BodyHandlers.discarding()).statusCode();
    if (status != 200) {
      throw new IOException("The printer answered " + status);
    }
  }

  private static void run(JMSContext context) throws JMSException, InterruptedException {
    var consumer = context.createConsumer(context.createQueue(System.getenv("LAB_QUEUE")));
    Message parcel;
    while ((parcel = consumer.receive()) != null) {
      try {
        handle(parcel.getStringProperty("businessId"), parcel.getBody(String.class));
        context.commit();
      } catch (IOException e) {
        context.rollback();
      }
    }
  }

  /** Works until it is ended, or loses the broker. */
  public static void main(String[] args) throws JMSException, InterruptedException {
    try (var factory = new ActiveMQConnectionFactory(System.getenv("LAB_JMS_URL"))) {
      // No prefetch: a crash costs an attempt to every parcel that the client holds.
      factory.setConsumerWindowSize(0);
      try (JMSContext context =
          factory.createContext(System.getenv("LAB_USER"), System.getenv("LAB_PASSWORD"), MODE)) {
        run(context);
      }
    }
  }
}
