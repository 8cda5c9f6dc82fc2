package shop;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** The worked answer to the production exercise. */
public final class Worker {
  private static final int MODE = JMSContext.SESSION_TRANSACTED;

  private final Shop shop = new Shop();
  private final JMSContext context;
  private final Queue orders;

  private Worker(JMSContext context) {
    this.context = context;
    orders = context.createQueue(System.getenv("LAB_QUEUE"));
  }

  /** Deals with one message, and must end its transaction. */
  private void handle(Message message) throws JMSException, InterruptedException {
    String body = message.getBody(String.class);
    Order order;
    try {
      order = Order.parse(body);
    } catch (IllegalArgumentException e) {
      System.err.println("Error: it goes back, and in the end to the DLQ. " + e.getMessage());
      context.rollback();
      return;
    }

    // The shop looks and charges in one step, so no copy slips between.
    if (shop.charge(order, order.businessId())) {
      context.commit();
    } else {
      context.rollback();
    }
  }

  private void run() throws JMSException, InterruptedException {
    JMSConsumer consumer = context.createConsumer(orders);
    Message message;
    while ((message = consumer.receive()) != null) {
      handle(message);
    }
  }

  /** Exits if it loses the broker, to be started again. A SIGTERM ends it as a crash would. */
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
