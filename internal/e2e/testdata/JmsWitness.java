import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.QueueBrowser;
import javax.jms.Session;
import javax.jms.StreamMessage;
import javax.jms.Topic;
import org.apache.activemq.artemis.api.core.JsonUtil;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientRequestor;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.management.ManagementHelper;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.apache.activemq.artemis.jms.client.ActiveMQSession;
import org.apache.activemq.artemis.json.JsonArrayBuilder;
import org.apache.activemq.artemis.json.JsonObject;
import org.apache.activemq.artemis.utils.JsonLoader;
import org.apache.qpid.jms.JmsConnectionFactory;

/**
 * Artemis's own clients, at a test's command. Each line of stdin is a request in JSON. Each line of
 * stdout is a request's number, "ok" or "failed", and the answer.
 */
public final class JmsWitness {
  private static final int PATIENCE = 60_000;
  private static final Map<String, Connection> CONNECTIONS = new HashMap<>();
  private static final Map<String, Manager> MANAGERS = new HashMap<>();

  private record Manager(ClientSession session, ClientRequestor requestor) {}

  private final JsonObject request;

  private JmsWitness(JsonObject request) {
    this.request = request;
  }

  /** Serves requests, several at once, until stdin closes. */
  public static void main(String[] args) throws Exception {
    final PrintStream test = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err); // for the clients' logs
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      JmsWitness witness = new JmsWitness(JsonUtil.readJsonObject(line));
      new Thread(() -> test.println(witness.answer().replace('\n', ' '))).start();
    }
    Runtime.getRuntime().halt(0);
  }

  private String answer() {
    int number = request.getInt("number");
    try {
      return number + " ok " + ("manage".equals(text("step")) ? manage() : inSession());
    } catch (Exception | LinkageError e) {
      return number + " failed " + e + ", from " + e.getCause();
    }
  }

  private String text(String key) {
    return request.getString(key);
  }

  private String manage() throws Exception {
    Manager manager = manager();
    synchronized (manager) {
      ClientMessage call = manager.session().createMessage(false);
      call.putStringProperty(ManagementHelper.HDR_RESOURCE_NAME, text("name"));
      call.putStringProperty(ManagementHelper.HDR_OPERATION_NAME, text("operation"));
      call.getBodyBuffer().writeNullableSimpleString(SimpleString.of(text("body")));
      ClientMessage reply = manager.requestor().request(call, PATIENCE);
      reply.acknowledge();
      String result = String.valueOf(reply.getBodyBuffer().readNullableSimpleString());
      if (!ManagementHelper.hasOperationSucceeded(reply)) {
        throw new JMSException(result);
      }
      return result;
    }
  }

  private Manager manager() throws Exception {
    synchronized (MANAGERS) {
      if (!MANAGERS.containsKey(text("host"))) {
        ClientSession session =
            ActiveMQClient.createServerLocator("tcp://" + text("host"))
                .createSessionFactory()
                .createSession(text("user"), text("password"), false, true, true, false, 0);
        session.start();
        MANAGERS.put(
            text("host"),
            new Manager(session, new ClientRequestor(session, "activemq.management")));
      }
      return MANAGERS.get(text("host"));
    }
  }

  private Connection connection() throws JMSException {
    String key = text("client") + " " + text("host");
    synchronized (CONNECTIONS) {
      if (!CONNECTIONS.containsKey(key)) {
        Connection connection = factory().createConnection(text("user"), text("password"));
        connection.setClientID(text("client"));
        connection.start();
        CONNECTIONS.put(key, connection);
      }
      return CONNECTIONS.get(key);
    }
  }

  private ConnectionFactory factory() {
    String tcp = "tcp://" + text("host");
    return switch (text("client")) {
      case "qpid" -> new JmsConnectionFactory("amqp://" + text("host"));
      case "openwire" ->
          new org.apache.activemq.ActiveMQConnectionFactory(
              tcp + "?jms.watchTopicAdvisories=false&jms.trustAllPackages=true");
      case "compressing" -> new ActiveMQConnectionFactory(tcp + "?compressLargeMessage=true");
      default -> new ActiveMQConnectionFactory(tcp);
    };
  }

  private String inSession() throws Exception {
    Session session = connection().createSession(true, Session.SESSION_TRANSACTED);
    try {
      String name = text("name");
      Destination at =
          request.getBoolean("topic") ? session.createTopic(name) : session.createQueue(name);
      JsonArrayBuilder seen = JsonLoader.createArrayBuilder();
      switch (text("step")) {
        case "sendKinds" -> JmsKinds.sendAll(session, at);
        case "send" -> send(session, at);
        case "sendNullObject" -> session.createProducer(at).send(session.createObjectMessage());
        case "sendStreamOfBytes" -> sendStream(session, at, new byte[] {0, -1});
        case "sendStream" -> sendStream(session, at, text("body"));
        case "sendMalformed" -> sendMalformed(((ActiveMQSession) session).getCoreSession());
        case "subscribe" -> session.createDurableSubscriber((Topic) at, text("body")).close();
        case "share" -> session.createSharedDurableConsumer((Topic) at, text("body")).close();
        case "browse" -> browse(session, seen);
        case "take", "fail" -> receive(session.createConsumer(at), seen);
        default -> throw new IllegalArgumentException(text("step"));
      }
      if ("fail".equals(text("step"))) {
        session.rollback();
      } else {
        session.commit();
      }
      return seen.build().toString();
    } finally {
      session.close();
    }
  }

  private void send(Session session, Destination to) throws JMSException {
    MessageProducer producer = session.createProducer(to);
    for (int i = 0; i < request.getInt("count"); i++) {
      int n = request.getInt("first") + i;
      Message message = session.createTextMessage(text("body"));
      message.setIntProperty("n", n);
      message.setStringProperty("parity", n % 2 == 0 ? "even" : "odd");
      producer.send(message);
      if (i % 500 == 499) {
        session.commit();
      }
    }
  }

  private void sendStream(Session session, Destination to, Object last) throws JMSException {
    StreamMessage stream = session.createStreamMessage();
    stream.writeInt(7);
    stream.writeObject(last);
    session.createProducer(to).send(stream);
  }

  /** Sends a body that claims more than it holds. */
  private void sendMalformed(ClientSession session) throws Exception {
    byte type = "map".equals(text("body")) ? ClientMessage.MAP_TYPE : ClientMessage.TEXT_TYPE;
    ClientMessage message = session.createMessage(type, true);
    message.getBodyBuffer().writeBytes(new byte[] {1, 0, 0, 1, 0, 'x'});
    session.createProducer(text("name")).send(message);
  }

  private void browse(Session session, JsonArrayBuilder seen) throws JMSException {
    QueueBrowser browser = session.createBrowser(session.createQueue(text("name")));
    for (Object message : Collections.list(browser.getEnumeration())) {
      seen.add(JmsKinds.describe((Message) message));
    }
  }

  private void receive(MessageConsumer consumer, JsonArrayBuilder seen) throws JMSException {
    for (int i = 0; i < request.getInt("count"); i++) {
      Message message = consumer.receive(PATIENCE);
      if (message == null) {
        throw new JMSException("only " + i + " messages came");
      }
      seen.add(JmsKinds.describe(message));
    }
  }
}
