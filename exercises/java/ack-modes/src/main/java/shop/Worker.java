package shop;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** The ack-modes exercise. Check it with: lab check ack-modes --lang java */
public final class Worker {
  private static final int BATCH_SIZE = 10;
  private static final long BATCH_WAIT_MILLIS = 100;

  // In this mode, acknowledging one message acknowledges all that the session has received.
  // Artemis also has ActiveMQJMSConstants.INDIVIDUAL_ACKNOWLEDGE, in the package
  // org.apache.activemq.artemis.api.jms, where it acknowledges only that message.
  private static final int MODE = JMSContext.CLIENT_ACKNOWLEDGE;

  private final Shop shop = new Shop();
  private final JMSContext context;

  private Worker(JMSContext context) {
    this.context = context;
  }

  /**
   * Gets several orders at once.
   *
   * <p>message.acknowledge() lets the broker forget; MODE says how much. context.recover() gives
   * back all that is received and not acknowledged, which can cost each of those an attempt. So
   * does closing the session.
   *
   * <p>The promise that the check judges: Every valid order of a batch is shipped, and again only
   * after a fault; none ends on the DLQ. It is not given back unless something has failed. An
   * invalid order is never shipped, and ends on the DLQ.
   */
  private void handle(List<Message> batch) throws JMSException, InterruptedException {
    // TODO: this one acknowledgement covers the failed orders too. Acknowledge only those that
    // were shipped, and give the others back.
    for (Message message : batch) {
      ship(Order.from(message));
    }
    batch.get(batch.size() - 1).acknowledge();
  }

  /** Returns whether the order was shipped. */
  private boolean ship(Order order) throws InterruptedException {
    if (!order.isValid()) {
      return false;
    }
    try {
      shop.ship(order);
      return true;
    } catch (IOException e) {
      System.err.println(order.businessId() + " failed: " + e);
      return false;
    }
  }

  private void run() throws JMSException, InterruptedException {
    JMSConsumer consumer = context.createConsumer(context.createQueue(System.getenv("LAB_QUEUE")));
    Message message;
    while ((message = consumer.receive()) != null) {
      List<Message> batch = new ArrayList<>(List.of(message));
      while (batch.size() < BATCH_SIZE && (message = consumer.receive(BATCH_WAIT_MILLIS)) != null) {
        batch.add(message);
      }
      handle(batch);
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
