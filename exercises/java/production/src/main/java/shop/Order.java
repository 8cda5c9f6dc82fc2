package shop;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An order, as read from a message's body. */
record Order(String businessId, String json) {
  private static final Pattern BUSINESS_ID = Pattern.compile("\"businessId\": ?\"([^\"]+)\"");

  /** Throws IllegalArgumentException for a body that is no order. */
  static Order parse(String body) {
    Matcher found = BUSINESS_ID.matcher(body);
    if (!found.find()) {
      throw new IllegalArgumentException("This is no order: " + body);
    }
    return new Order(found.group(1), body);
  }
}
