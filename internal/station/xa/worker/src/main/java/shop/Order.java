package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.Objects;

/** An order as it came from the queue. */
record Order(String businessId, String name, String messageId) {
  static Order from(Message message) throws JMSException {
    return new Order(
        label(message, "businessId"), label(message, "order"), label(message, "labMessageId"));
  }

  private static String label(Message message, String property) throws JMSException {
    return Objects.requireNonNullElse(message.getStringProperty(property), "unknown");
  }
}
