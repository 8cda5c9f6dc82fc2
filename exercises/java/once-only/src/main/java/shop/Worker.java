package shop;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.io.IOException;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** The once-only exercise. Check it with: lab check once-only --lang java */
public final class Worker {
  private static final int MODE = JMSContext.SESSION_TRANSACTED;

  private final Shop shop = new Shop();
  private final JMSContext context;

  private Worker(JMSContext context) {
    this.context = context;
  }

  /**
   * Charges for one order, and must end its transaction.
   *
   * <p>context.commit() lets the broker forget the order. context.rollback() has it count an
   * attempt and deliver the order again, or move it to the DLQ after the last attempt.
   *
   * <p>The promise that the check judges: Every valid order is charged exactly once, whatever
   * crashes or is sent twice; none ends on the DLQ. It is not given back unless something has
   * failed. An invalid order is never charged, and ends on the DLQ. A declined one is not retried,
   * and gets a notice on the error queue; a valid one gets none.
   */
  private void handle(Order order) throws InterruptedException {
    // TODO: keep an invalid order from being charged, as in dead-letters. See order.isValid().
    // TODO: charge each order at most once: see shop.chargeOnce, and the order's two IDs.
    // TODO: report a declined card instead of retrying it.
    try {
      shop.charge(order);
    } catch (CardDeclinedException | IOException e) {
      System.err.println(order.businessId() + " goes back: " + e);
      context.rollback();
      return;
    }
    context.commit();
  }

  /** Sends a notice to the error queue, if and when the transaction commits. */
  private void report(Order order, String reason) {
    context
        .createProducer()
        .setProperty("businessId", order.businessId())
        .send(context.createQueue(System.getenv("LAB_ERROR_QUEUE")), reason);
  }

  private void run() throws JMSException, InterruptedException {
    JMSConsumer consumer = context.createConsumer(context.createQueue(System.getenv("LAB_QUEUE")));
    Message message;
    while ((message = consumer.receive()) != null) {
      handle(Order.from(message));
    }
  }

  /** Works until it is ended, or loses the broker. */
  public static void main(String[] args) throws JMSException, InterruptedException {
    try (var factory = new ActiveMQConnectionFactory(System.getenv("LAB_JMS_URL"))) {
      // No prefetch: a crash costs an attempt to every order that the client holds.
      factory.setConsumerWindowSize(0);
      try (JMSContext context =
          factory.createContext(System.getenv("LAB_USER"), System.getenv("LAB_PASSWORD"), MODE)) {
        new Worker(context).run();
      }
    }
  }
}
