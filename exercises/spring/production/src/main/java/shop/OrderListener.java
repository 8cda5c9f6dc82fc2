package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;

/**
 * The production exercise: a listener that survives a crash, and little else. Check it with: lab
 * check production --lang spring
 *
 * <p>The promise that the check judges: Every order is charged exactly once, or waits in the DLQ
 * after an outage, and the queue ends empty.
 */
@Component
class OrderListener {
  private final Shop shop = new Shop();
  private final Marks done = new Marks();
  private volatile Thread working;

  /** Spring commits when this returns, and rolls back when it throws. */
  @JmsListener(destination = "${LAB_QUEUE}")
  void handle(TextMessage message, Session session) throws JMSException {
    Order order;
    try {
      order = Order.parse(message.getText());
    } catch (IllegalArgumentException e) {
      // TODO (poison): this copy is a new message, with new attempts.
      System.err.println("Error: it goes to the back. " + e.getMessage());
      try (var producer = session.createProducer(message.getJMSDestination())) {
        producer.send(session.createTextMessage(message.getText()));
      }
      return;
    }

    working = Thread.currentThread();
    try {
      // TODO (race): the mark stops a later copy, and the key a redelivery.
      if (!done.has(order) && shop.charge(order, message.getJMSMessageID())) {
        done.add(order);
      }
      // TODO (outage): is the order charged whenever it gets here?
    } catch (InterruptedException e) {
      // TODO (shutdown): is the order in hand finished?
      System.err.println("Shutting down.");
    } finally {
      working = null;
    }
  }

  /** Keeps a slow call from holding up a deploy. */
  @EventListener(ContextClosedEvent.class)
  void interruptOnShutdown() {
    Thread listener = working;
    if (listener != null) {
      listener.interrupt();
    }
  }
}
