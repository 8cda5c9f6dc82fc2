package shop;

import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;
import org.h2.api.ErrorCode;

/** Receiving and charging, which are the same however they are then committed. */
final class Systems {
  private static final int WAIT_MILLIS = 400;

  private final MessageConsumer consumer;
  private final Database database;
  private final Progress progress;
  private int failuresLeft = Lab.number("FAIL_FIRST");
  private final boolean failEach = Boolean.parseBoolean(Lab.setting("FAIL_EACH"));
  private final Set<String> tried = new HashSet<>();

  Systems(Session session, Database database, Progress progress) throws JMSException {
    this.consumer = session.createConsumer(session.createQueue(Lab.setting("QUEUE")));
    this.database = database;
    this.progress = progress;
  }

  Message receive() throws JMSException {
    Message message = consumer.receive(WAIT_MILLIS);
    if (message != null) {
      progress.receive(message);
    }
    return message;
  }

  /** The caller says whether the charge is in a transaction, or commits by itself. */
  void charge(Message message, boolean inTransaction) throws SQLException {
    Order order = read(message);
    if (failuresLeft-- > 0 || (failEach && tried.add(order.businessId()))) {
      progress.fail("transient-failure");
      throw new SQLException("The lab made this charge fail");
    }
    try {
      database.charge(order);
    } catch (SQLException e) {
      boolean locked = e.getErrorCode() == ErrorCode.LOCK_TIMEOUT_1;
      progress.fail(locked ? "row-locked" : "database-error-" + e.getErrorCode());
      throw e;
    }
    Lab.report("WORK");
    if (!inTransaction) {
      Lab.report("COMMIT", "resource", Resource.DATABASE);
    }
    if (!Lab.setting("SHOP_URL").isEmpty()) {
      ship();
    }
    progress.reach("after-work");
  }

  private static Order read(Message message) {
    try {
      return Order.from(message);
    } catch (JMSException e) {
      throw new JMSRuntimeException(e.getMessage(), e.getErrorCode(), e);
    }
  }

  /** HTTP has no prepare and no rollback. */
  private void ship() {
    try {
      var url = URI.create(Lab.setting("SHOP_URL") + "/work").toURL();
      var call = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
      call.setDoOutput(true);
      call.getOutputStream().close();
      call.getInputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Lab.report("SHIP");
  }
}
