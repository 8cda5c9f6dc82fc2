import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import javax.jms.Session;
import javax.jms.TextMessage;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;

/** Charges each order once. Usage: JmsWorker qpid|openwire [acknowledge-first] */
final class JmsWorker {
  private static final Pattern ORDER_ID = Pattern.compile("\"orderId\": \"([^\"]+)\"");
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  public static void main(String[] args) throws InterruptedException {
    String url = System.getenv("BROKER_URL");
    ConnectionFactory factory =
        args[0].equals("qpid") ? new JmsConnectionFactory(url) : new ActiveMQConnectionFactory(url);
    try {
      consume(
          factory.createConnection(System.getenv("BROKER_USER"), System.getenv("BROKER_PASSWORD")),
          args.length > 1);
    } catch (JMSException e) {
      e.printStackTrace();
    }
    System.exit(1);
  }

  private static void consume(Connection connection, boolean acknowledgeFirst)
      throws JMSException, InterruptedException {
    connection.setExceptionListener(lost -> System.exit(1));
    connection.start();
    Session session = connection.createSession(!acknowledgeFirst, Session.AUTO_ACKNOWLEDGE);
    MessageConsumer orders = session.createConsumer(session.createQueue("orders.placed"));
    while (orders.receive() instanceof TextMessage message) {
      try {
        charge(message.getText());
        if (session.getTransacted()) {
          session.commit();
        }
      } catch (IOException | IllegalArgumentException e) {
        System.err.println("Could not charge " + message.getText() + ": " + e);
        if (session.getTransacted()) {
          session.rollback();
        }
      }
    }
  }

  private static void charge(String order) throws IOException, InterruptedException {
    Matcher id = ORDER_ID.matcher(order);
    if (!id.find()) {
      throw new IllegalArgumentException("it has no orderId");
    }
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(System.getenv("PAYMENTS_URL") + "/charges"))
            .timeout(Duration.ofSeconds(5))
            .header("Idempotency-Key", id.group(1))
            .POST(HttpRequest.BodyPublishers.ofString(order))
            .build();
    int status = HTTP.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
    if (status != 200) {
      throw new IOException("the answer was " + status);
    }
  }
}
