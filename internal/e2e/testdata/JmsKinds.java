import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.jms.BytesMessage;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.MapMessage;
import javax.jms.Message;
import javax.jms.MessageEOFException;
import javax.jms.MessageProducer;
import javax.jms.ObjectMessage;
import javax.jms.Session;
import javax.jms.StreamMessage;
import javax.jms.TextMessage;
import org.apache.activemq.artemis.json.JsonObject;
import org.apache.activemq.artemis.json.JsonObjectBuilder;
import org.apache.activemq.artemis.utils.JsonLoader;

/** Writes a message of every kind that JMS has, and describes what a client reads. */
final class JmsKinds {
  private static final int LARGE = 150_000;
  private static final String ACCENTED = "caf" + (char) 0xe9;
  private static final String ADDED_BY_ARTEMIS =
      "JMS_AMQP_.*|JMSX.*|_AMQ_.*|__AMQ_CID|NATIVE_MESSAGE_ID";
  private static final List<Object> VALUES =
      List.of(true, (byte) -7, (short) 300, 70_000, (1L << 53) + 1, 0.1f, 2.0, "007");

  private JmsKinds() {}

  static void sendAll(Session session, Destination to) throws JMSException {
    MessageProducer producer = session.createProducer(to);
    int tenant = 97; // From two digits to three, where the alphabet would mislead.
    for (var kind : kinds(session).entrySet()) {
      Message message = kind.getValue();
      message.setStringProperty("kind", kind.getKey());
      message.setIntProperty("tenantId", tenant++);
      for (Object value : VALUES) {
        message.setObjectProperty("a" + value.getClass().getSimpleName(), value);
      }
      boolean dressed = tenant % 2 == 0;
      if (dressed) {
        dress(message, to);
      }
      boolean fleeting = "xml".equals(kind.getKey());
      int mode = fleeting ? DeliveryMode.NON_PERSISTENT : DeliveryMode.PERSISTENT;
      producer.send(message, mode, dressed ? 7 : 4, 0);
    }
  }

  private static Map<String, Message> kinds(Session session) throws JMSException {
    Map<String, Message> kinds = new LinkedHashMap<>();
    kinds.put("json", session.createTextMessage("{\"sum\": 1.50, \"at\":\"" + ACCENTED + "\"}"));
    kinds.put("xml", session.createTextMessage("<pay currency='eur'/>"));
    kinds.put("none", session.createMessage());
    kinds.put("nullText", session.createTextMessage());
    kinds.put("emptyText", session.createTextMessage(""));
    kinds.put("largeText", session.createTextMessage("eur" + "0".repeat(LARGE)));
    kinds.put("bytes", bytes(session, 256));
    kinds.put("emptyBytes", bytes(session, 0));
    kinds.put("largeBytes", bytes(session, LARGE));
    BytesMessage readable = session.createBytesMessage();
    readable.writeBytes("{\"sum\":1,\"currency\":\"eur\"}".getBytes(StandardCharsets.UTF_8));
    kinds.put("jsonBytes", readable);
    MapMessage map = session.createMapMessage();
    StreamMessage stream = session.createStreamMessage();
    List<Object> values = new ArrayList<>(VALUES);
    values.add('c');
    for (Object value : values) {
      map.setObject(value.getClass().getSimpleName(), value);
      stream.writeObject(value);
    }
    map.setBytes("bytes", new byte[] {0, -1});
    map.setLong("sum", 1);
    kinds.put("map", map);
    kinds.put("stream", stream);
    kinds.put("object", session.createObjectMessage(new ArrayList<>(List.of(1, ACCENTED))));
    return kinds;
  }

  private static Message bytes(Session session, int length) throws JMSException {
    BytesMessage message = session.createBytesMessage();
    for (int i = 0; i < length; i++) {
      message.writeByte((byte) i);
    }
    return message;
  }

  private static void dress(Message message, Destination replyTo) throws JMSException {
    message.setStringProperty("JMSXGroupID", "g'1");
    message.setStringProperty("trace", "at line\n".repeat(100));
    message.setStringProperty("type", "refund"); // STOMP uses this name,
    message.setStringProperty("address", "1 High Street"); // and Artemis's listings this one.
    message.setJMSCorrelationID("c:1");
    message.setJMSType("Payment");
    message.setJMSReplyTo(replyTo);
  }

  static JsonObject describe(Message message) throws JMSException {
    JsonObjectBuilder properties = JsonLoader.createObjectBuilder();
    for (Object name : Collections.list(message.getPropertyNames())) {
      if (!name.toString().matches(ADDED_BY_ARTEMIS)) {
        properties.add(name.toString(), typed(message.getObjectProperty(name.toString())));
      }
    }
    return JsonLoader.createObjectBuilder()
        .add("id", String.valueOf(message.getJMSMessageID()))
        .add("body", bodyOf(message))
        .add("properties", properties)
        .add("correlationID", String.valueOf(message.getJMSCorrelationID()))
        .add("type", String.valueOf(message.getJMSType()))
        .add("replyTo", String.valueOf(message.getJMSReplyTo()))
        .add("group", String.valueOf(message.getStringProperty("JMSXGroupID")))
        .add("priority", message.getJMSPriority())
        .add("persistent", message.getJMSDeliveryMode() == DeliveryMode.PERSISTENT)
        .add("redelivered", message.getJMSRedelivered())
        .build();
  }

  private static String typed(Object value) {
    if (value instanceof byte[] bytes) {
      return "bytes:" + new String(bytes, StandardCharsets.ISO_8859_1);
    }
    return value == null ? "null" : value.getClass().getSimpleName() + ":" + value;
  }

  private static String bodyOf(Message message) throws JMSException {
    List<String> items = new ArrayList<>();
    if (message instanceof TextMessage text) {
      return "text " + typed(text.getText());
    } else if (message instanceof ObjectMessage object) {
      return "object " + typed(object.getObject());
    } else if (message instanceof BytesMessage bytes) {
      byte[] content = new byte[(int) bytes.getBodyLength()];
      bytes.readBytes(content);
      return typed(content);
    } else if (message instanceof MapMessage map) {
      for (Object name : Collections.list(map.getMapNames())) {
        items.add(name + "=" + typed(map.getObject(name.toString())));
      }
      Collections.sort(items);
      return "map " + items;
    } else if (message instanceof StreamMessage stream) {
      try {
        while (true) {
          items.add(typed(stream.readObject()));
        }
      } catch (MessageEOFException end) {
        return "stream " + items;
      }
    }
    return "none";
  }
}
