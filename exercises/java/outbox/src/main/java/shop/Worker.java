package shop;

import jakarta.jms.JMSContext;
import jakarta.jms.JMSRuntimeException;
import java.io.IOException;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** The outbox exercise. Check it with: lab check outbox --lang java */
public final class Worker {
  private final Outbox outbox = new Outbox();
  private final JMSContext context;

  private Worker(JMSContext context) {
    this.context = context;
  }

  /**
   * Announces the orders that wait in the outbox. After a crash or an error, it is run again.
   *
   * <p>The promise that the check judges: No order is left unannounced, whatever crashes or fails,
   * and one is sent again only after a crash. A run with no fault leaves no row waiting. If sends
   * keep failing, the relay gives up, and their rows still wait.
   */
  private void relay() throws IOException, InterruptedException {
    for (Row row : outbox.waiting()) {
      // TODO: a crash between these two loses the announcement, and so does a send that fails.
      outbox.markSent(row);
      try {
        send(row);
      } catch (JMSRuntimeException e) {
        System.err.println(row.businessId() + " was not sent: " + e);
      }
    }
  }

  /** Returns once the broker has the row's message, and throws if it may not. */
  private void send(Row row) throws JMSRuntimeException {
    context
        .createProducer()
        .setProperty("businessId", row.businessId())
        .setProperty("priorityClass", row.priorityClass())
        .send(context.createQueue(System.getenv("LAB_QUEUE")), row.json());
  }

  /** Goes over the outbox once, and ends. */
  public static void main(String[] args) throws IOException, InterruptedException {
    try (var factory = new ActiveMQConnectionFactory(System.getenv("LAB_JMS_URL"));
        JMSContext context =
            factory.createContext(System.getenv("LAB_USER"), System.getenv("LAB_PASSWORD"))) {
      new Worker(context).relay();
    }
  }
}
