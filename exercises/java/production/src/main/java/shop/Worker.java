package shop;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/**
 * The production exercise: a worker that survives a crash, and little else. Check it with: lab
 * check production --lang java
 *
 * <p>The promise that the check judges: Every order is charged exactly once, or waits in the DLQ
 * after an outage, and the queue ends empty.
 */
public final class Worker {
  private static final int MODE = JMSContext.SESSION_TRANSACTED;

  private final Shop shop = new Shop();
  private final Marks done = new Marks();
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
      // TODO (poison): this copy is a new message, with new attempts.
      System.err.println("Error: it goes to the back. " + e.getMessage());
      context.createProducer().send(orders, body);
      context.commit();
      return;
    }

    // TODO (race): the mark stops a later copy, and the key a redelivery.
    if (!done.has(order) && shop.charge(order, message.getJMSMessageID())) {
      done.add(order);
    }
    // TODO (outage): is the order charged whenever it gets here?
    context.commit();
  }

  private void run() throws JMSException, InterruptedException {
    JMSConsumer consumer = context.createConsumer(orders);
    while (true) {
      try {
        Message message = consumer.receive();
        if (message != null) {
          handle(message);
        }
      } catch (JMSRuntimeException e) {
        // TODO (disconnect): after this, or a null, will the next receive go any better?
        System.err.println("Error: trying again in a second. " + e);
        Thread.sleep(1000);
      } catch (InterruptedException e) {
        // TODO (shutdown): is the order in hand finished?
        context.commit();
        return;
      }
    }
  }

  /** Has a SIGTERM interrupt this thread, and gives it a moment to tidy up. */
  private static void interruptOnShutdown() {
    Thread worker = Thread.currentThread();
    Runnable hook =
        () -> {
          worker.interrupt();
          try {
            worker.join(2000);
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        };
    Runtime.getRuntime().addShutdownHook(new Thread(hook));
  }

  /** Works until it is ended. */
  public static void main(String[] args) throws JMSException, InterruptedException {
    interruptOnShutdown();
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
