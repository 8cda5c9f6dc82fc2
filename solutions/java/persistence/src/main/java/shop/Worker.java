package shop;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.Queue;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** The worked answer to the persistence exercise. */
public final class Worker {
  private Worker() {}

  /**
   * Sends an order, and a price quote.
   *
   * <p>The promise that the check judges: The order outlives the broker, and never expires. The
   * quote lives for exactly two seconds, is never written to disk, and goes ahead of the order.
   */
  private static void produce(JMSContext context, Queue queue) {
    // An order is worth shipping however late it is.
    JMSProducer orders = context.createProducer();
    orders.setDeliveryMode(DeliveryMode.PERSISTENT).setPriority(4).setTimeToLive(0);
    send(orders, queue, "the-order", "order-1");

    // A quote would be stale before a broker could restart.
    JMSProducer quotes = context.createProducer();
    quotes.setDeliveryMode(DeliveryMode.NON_PERSISTENT).setPriority(7).setTimeToLive(2000);
    send(quotes, queue, "the-quote", "order-2");
  }

  private static void send(JMSProducer producer, Queue queue, String businessId, String name) {
    producer
        .setProperty("businessId", businessId)
        .setProperty("order", name)
        .setProperty("priorityClass", "standard")
        .send(queue, "{\"businessId\":\"%s\",\"order\":\"%s\"}".formatted(businessId, name));
  }

  /** Sends both, and ends. */
  public static void main(String[] args) {
    try (var factory = new ActiveMQConnectionFactory(System.getenv("LAB_JMS_URL"));
        JMSContext context =
            factory.createContext(System.getenv("LAB_USER"), System.getenv("LAB_PASSWORD"))) {
      produce(context, context.createQueue(System.getenv("LAB_QUEUE")));
    }
  }
}
