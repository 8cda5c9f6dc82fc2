package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.sql.Connection;
import java.sql.SQLException;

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
}
