package shop;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.io.IOException;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** The ordering exercise. Check it with: lab check ordering --lang java */
public final class Worker {
  private static final int MODE = JMSContext.SESSION_TRANSACTED;

  private final Shop shop = new Shop();
  private final JMSContext context;

  private Worker(JMSContext context) {
    this.context = context;
  }

  /**
   * Deals with one event of an order, and must end its transaction.
   *
   * <p>context.commit() lets the broker forget the event. context.rollback() gives it back, to come
   * again after a delay.
   *
   * <p>The promise that the check judges: Each order's events take effect once each, and in
   * sequence, however they arrive, whatever crashes or is sent twice. None ends in the DLQ.
   */
  private void handle(Event event) throws InterruptedException {
    if (!event.isValid()) {
      context.rollback();
      return;
    }
    try {
      // TODO: this event may have come too early, or a second time. See shop.lastApplied.
      shop.apply(event);
    } catch (IOException e) {
      System.err.println(event.businessId() + " goes back: " + e);
      context.rollback();
      return;
    }
    context.commit();
  }

  private void run() throws JMSException, InterruptedException {
    JMSConsumer consumer = context.createConsumer(context.createQueue(System.getenv("LAB_QUEUE")));
    Message message;
    while ((message = consumer.receive()) != null) {
      handle(Event.from(message));
    }
  }

  /** Works until it is ended, or loses the broker. */
  public static void main(String[] args) throws JMSException, InterruptedException {
    try (var factory = new ActiveMQConnectionFactory(System.getenv("LAB_JMS_URL"))) {
      // No prefetch: a crash costs an attempt to every event that the client holds.
      factory.setConsumerWindowSize(0);
      try (JMSContext context =
          factory.createContext(System.getenv("LAB_USER"), System.getenv("LAB_PASSWORD"), MODE)) {
        new Worker(context).run();
      }
    }
  }
}
