package shop;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.artemis.api.jms.ActiveMQJMSConstants;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** The worked answer to the ack-modes exercise. */
public final class Worker {
  private static final int BATCH_SIZE = 10;
  private static final long BATCH_WAIT_MILLIS = 100;

  // With CLIENT_ACKNOWLEDGE, acknowledging a valid order would cover a failed one as well.
  private static final int MODE = ActiveMQJMSConstants.INDIVIDUAL_ACKNOWLEDGE;

  private final Shop shop = new Shop();
  private final JMSContext context;

  private Worker(JMSContext context) {
    this.context = context;
  }

  /** Gets several orders at once. */
  private void handle(List<Message> batch) throws JMSException, InterruptedException {
    boolean anyFailed = false;
    for (Message message : batch) {
      if (ship(Order.from(message))) {
        message.acknowledge();
      } else {
        anyFailed = true;
      }
    }
    // Last, because it gives back all that is not acknowledged, even what has not had its turn.
    if (anyFailed) {
      context.recover();
    }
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
