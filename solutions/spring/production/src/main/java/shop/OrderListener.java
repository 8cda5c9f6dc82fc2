package shop;

import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;

/** The worked answer to the production exercise. */
@Component
class OrderListener {
  private final Shop shop = new Shop();

  /** Spring commits when this returns, and rolls back when it throws. */
  @JmsListener(destination = "${LAB_QUEUE}")
  void handle(TextMessage message) throws JMSException, InterruptedException {
    Order order = Order.parse(message.getText());
    // The shop looks and charges in one step, so no copy slips between.
    if (!shop.charge(order, order.businessId())) {
      throw new IllegalStateException(order.businessId() + " was not charged");
    }
  }
}
