package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One thing that happened to an order. Its sequence is 1, 2 or 3: created, paid or shipped. */
record Event(String businessId, String orderId, int sequence, String priorityClass, String json) {
  private static final Pattern SEQUENCE = Pattern.compile("\"sequence\":(\\d+)");

  static Event from(Message message) throws JMSException {
    String businessId = message.getStringProperty("businessId");
    String json = message.getBody(String.class);
    Matcher sequence = SEQUENCE.matcher(json);
    if (!sequence.find()) {
      throw new JMSException(businessId + " is no event of an order");
    }
    return new Event(
        businessId,
        businessId.substring(0, businessId.lastIndexOf('.')),
        Integer.parseInt(sequence.group(1)),
        message.getStringProperty("priorityClass"),
        json);
  }

  boolean isValid() {
    return "standard".equals(priorityClass) || "express".equals(priorityClass);
  }
}
