package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.transaction.Status;
import jakarta.transaction.SystemException;
import jakarta.transaction.TransactionManager;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.SQLException;
import javax.transaction.xa.XAResource;

/** Runs a student's Worker, and refuses the uses of XA that only happen to work here. */
final class Exercise implements Routine, Shop {
  private final Global global;
  private final TransactionManager manager;
  private final Method handle;

  Exercise(Global global) throws ReflectiveOperationException {
    this.global = global;
    this.manager = global.manager();
    // By name, since the lab has no Worker: one would be an answer to copy.
    Class<?> worker = Class.forName("shop.Worker");
    handle = worker.getDeclaredMethod("handle", TransactionManager.class, Shop.class);
  }

  @Override
  public void handle() throws Exception {
    try {
      handle.invoke(null, manager, this);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof Exception cause ? cause : new Exception(e.getCause());
    }
    if (inTransaction()) {
      throw new IllegalStateException("handle returned, and its transaction is still open");
    }
    // No crash shows these: Artemis's client holds its acknowledgement back, and H2 cannot suspend.
    if (global.broker().wasUsedOutsideItsBranch()) {
      throw new IllegalStateException(
          "the receive came before the broker was enlisted, or while it was suspended or delisted,"
              + " and XA does not cover that");
    }
    if (global.database().wasUsedOutsideItsBranch()) {
      throw new IllegalStateException(
          "the charge came while the database was suspended or delisted,"
              + " and XA does not cover that");
    }
  }

  @Override
  public XAResource broker() {
    return global.broker();
  }

  @Override
  public XAResource database() {
    return global.database();
  }

  @Override
  public Message receive() throws JMSException {
    Message order = global.systems().receive();
    if (order != null) {
      global.broker().use(inTransaction());
    }
    return order;
  }

  @Override
  public void charge(Message order) throws SQLException {
    // A charge with the database not enlisted commits at once, which a crash does show.
    boolean enlisted = global.database().isEnlisted();
    if (enlisted) {
      global.database().use(inTransaction());
    }
    global.systems().charge(order, enlisted);
  }

  private boolean inTransaction() {
    try {
      return manager.getStatus() != Status.STATUS_NO_TRANSACTION;
    } catch (SystemException e) {
      throw new IllegalStateException(e);
    }
  }
}
