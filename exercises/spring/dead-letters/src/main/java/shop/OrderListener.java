package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;

/** The dead-letters exercise. Check it with: lab check dead-letters --lang spring */
@Component
class OrderListener {
  private final Shop shop;

  OrderListener(Shop shop) {
    this.shop = shop;
  }

  /**
   * Gets one order, in a transaction that Spring ends.
   *
   * <p>To return is to commit: the broker may forget the order. To throw is to roll back: the
   * broker counts an attempt and delivers the order again, or moves it to the DLQ after the last
   * attempt.
   *
   * <p>The promise that the check judges: Every valid order is shipped, and again only after a
   * fault; none ends on the DLQ. It is not given back unless something has failed. An invalid order
   * is never shipped, and ends on the DLQ.
   */
  @JmsListener(destination = "${LAB_QUEUE}")
  void handle(Message message) throws JMSException {
    Order order = Order.from(message);
    // TODO: roll an invalid order back, before any work is done on it. See order.isValid().

    shop.ship(order);
  }
}
