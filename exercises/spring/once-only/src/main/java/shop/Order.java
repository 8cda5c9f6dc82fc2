package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;

/** An order as it came from the queue. */
record Order(String businessId, String messageId, String priorityClass, String json) {
  static Order from(Message message) throws JMSException {
    return new Order(
        message.getStringProperty("businessId"),
        message.getJMSMessageID(),
        message.getStringProperty("priorityClass"),
        message.getBody(String.class));
  }

  boolean isValid() {
    return "standard".equals(priorityClass) || "express".equals(priorityClass);
  }
}
