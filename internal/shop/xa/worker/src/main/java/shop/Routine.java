package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.XASession;
import jakarta.transaction.Status;
import jakarta.transaction.TransactionManager;
import java.sql.Connection;
import java.sql.SQLException;
import javax.transaction.xa.XAResource;

/** One way to handle the next order, if one comes. */
interface Routine {
  void handle() throws Exception;

  /** Two local transactions: first the database's, and then the broker's. */
  static Routine separate(Session session, Database database, Progress progress)
      throws JMSException, SQLException {
    var systems = new Systems(session, database, progress);
    Connection connection = database.connection();
    connection.setAutoCommit(false);
    progress.expectCommits(2);
    return () -> {
      Message order = systems.receive();
      if (order == null) {
        return;
      }
      try {
        systems.charge(order, true);
      } catch (SQLException e) {
        connection.rollback();
        progress.rolledBack(Resource.DATABASE, null);
        session.rollback();
        progress.rolledBack(Resource.BROKER, null);
        return;
      }
      connection.commit();
      progress.committed(Resource.DATABASE, null);
      session.commit();
      progress.committed(Resource.BROKER, null);
    };
  }

  /** One global transaction, which Worker begins and ends. */
  static Routine global(
      XASession session, Database database, TransactionManager manager, Progress progress)
      throws JMSException, SQLException {
    var systems = new Systems(session, database, progress);
    var brokerSide = new Resource(Resource.BROKER, session.getXAResource(), progress);
    var databaseSide = new Resource(Resource.DATABASE, database.resource(), progress);
    Shop shop =
        new Shop() {
          @Override
          public XAResource broker() {
            return brokerSide;
          }

          @Override
          public XAResource database() {
            return databaseSide;
          }

          @Override
          public Message receive() throws JMSException {
            Message order = systems.receive();
            if (order != null) {
              brokerSide.use();
            }
            return order;
          }

          @Override
          public void charge(Message order) throws SQLException {
            systems.charge(order, databaseSide.isEnlisted());
          }
        };
    return () -> {
      Worker.handle(manager, shop);
      if (manager.getStatus() != Status.STATUS_NO_TRANSACTION) {
        throw new IllegalStateException("handle returned, and its transaction is still open");
      }
      // No crash shows this, since Artemis's client happens to hold its acknowledgement back.
      if (brokerSide.wasEnlistedLate()) {
        throw new IllegalStateException(
            "the broker was enlisted after the receive, and XA covers only what follows");
      }
    };
  }
}
