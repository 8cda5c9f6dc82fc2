package shop;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.io.IOException;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** The dead-letters exercise. Check it with: lab check dead-letters --lang java */
public final class Worker {
  private static final int MODE = JMSContext.SESSION_TRANSACTED;

  private final Shop shop = new Shop();
  private final JMSContext context;

  private Worker(JMSContext context) {
    this.context = context;
  }

  /**
   * Gets one order, and must end its transaction.
   *
   * <p>context.commit() lets the broker forget the order. context.rollback() has it count an
   * attempt and deliver the order again, or move it to the DLQ after the last attempt.
   *
   * <p>The promise that the check judges: Every valid order is shipped, and again only after a
   * fault; none ends on the DLQ. It is not given back unless something has failed. An invalid order
   * is never shipped, and ends on the DLQ.
   */
  private void handle(Order order) throws InterruptedException {
    // TODO: roll an invalid order back, before any work is done on it. See order.isValid().

    try {
      shop.ship(order);
    } catch (IOException e) {
      System.err.println(order.businessId() + " goes back: " + e);
      context.rollback();
      return;
    }
    context.commit();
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
