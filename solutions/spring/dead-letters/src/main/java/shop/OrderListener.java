package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;

/** The worked answer to the dead-letters exercise. */
@Component
class OrderListener {
  private final Shop shop;

  OrderListener(Shop shop) {
    this.shop = shop;
  }

  /** Gets one order, in a transaction that Spring ends. */
  @JmsListener(destination = "${LAB_QUEUE}")
  void handle(Message message) throws JMSException {
    Order order = Order.from(message);
    if (!order.isValid()) {
      throw new IllegalArgumentException(order.businessId() + " is invalid");
    }

    shop.ship(order);
  }
}
