package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;

/** The worked answer to the once-only exercise. */
@Component
class OrderListener {
  private final Shop shop;
  private final String errorQueue;

  OrderListener(Shop shop, @Value("${LAB_ERROR_QUEUE}") String errorQueue) {
    this.shop = shop;
    this.errorQueue = errorQueue;
  }

  /** Gets one order, in a transaction that Spring ends. */
  @JmsListener(destination = "${LAB_QUEUE}")
  void handle(Message message, Session session) throws JMSException {
    Order order = Order.from(message);
    if (!order.isValid()) {
      throw new IllegalArgumentException(order.businessId() + " is invalid");
    }

    try {
      // The business ID is the same on a redelivery and on a second send; the message ID is not.
      shop.chargeOnce(order, order.businessId());
    } catch (CardDeclinedException e) {
      // An answer, not an accident: no retry would change it.
      report(session, order, e.getMessage());
    }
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
