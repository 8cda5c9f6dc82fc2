package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;

/** The once-only exercise. Check it with: lab check once-only --lang spring */
@Component
class OrderListener {
  private final Shop shop;
  private final String errorQueue;

  OrderListener(Shop shop, @Value("${LAB_ERROR_QUEUE}") String errorQueue) {
    this.shop = shop;
    this.errorQueue = errorQueue;
  }

  /**
   * Gets one order, in a transaction that Spring ends.
   *
   * <p>To return is to commit: the broker may forget the order. To throw is to roll back: the
   * broker counts an attempt and delivers the order again, or moves it to the DLQ after the last
   * attempt.
   *
   * <p>The promise that the check judges: Every valid order is charged exactly once, whatever
   * crashes or is sent twice; none ends on the DLQ. It is not given back unless something has
   * failed. An invalid order is never charged, and ends on the DLQ. A declined one is not retried,
   * and gets a notice on the error queue; a valid one gets none.
   */
  @JmsListener(destination = "${LAB_QUEUE}")
  void handle(Message message, Session session) throws JMSException {
    Order order = Order.from(message);

    // TODO: keep an invalid order from being charged, as in dead-letters. See order.isValid().
    // TODO: charge each order at most once: see shop.chargeOnce, and the order's two IDs.
    // TODO: catch CardDeclinedException, and report a declined card instead of retrying it.
    shop.charge(order);
  }

  /** Sends a notice to the error queue, if and when the listener's transaction commits. */
  private void report(Session session, Order order, String reason) throws JMSException {
    Message notice = session.createTextMessage(reason);
    notice.setStringProperty("businessId", order.businessId());
    try (var producer = session.createProducer(session.createQueue(errorQueue))) {
      producer.send(notice);
    }
  }
}
