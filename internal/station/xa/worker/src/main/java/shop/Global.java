package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.XASession;
import jakarta.transaction.TransactionManager;
import java.sql.SQLException;
import java.util.List;

/** One global transaction for each order. */
record Global(TransactionManager manager, Systems systems, Resource broker, Resource database)
    implements Routine {
  static Global over(
      XASession session, Database database, TransactionManager manager, Progress progress)
      throws JMSException, SQLException {
    return new Global(
        manager,
        new Systems(session, database, progress),
        new Resource(Resource.BROKER, session.getXAResource(), progress),
        new Resource(Resource.DATABASE, database.resource(), progress));
  }

  @Override
  public void handle() throws Exception {
    manager.begin();
    for (Resource resource : List.of(broker, database)) {
      manager.getTransaction().enlistResource(resource);
    }
    if (chargeNext()) {
      manager.commit();
    } else {
      manager.rollback();
    }
  }

  private boolean chargeNext() throws JMSException {
    Message order = systems.receive();
    if (order == null) {
      return false;
    }
    try {
      systems.charge(order, database.isEnlisted());
      return true;
    } catch (SQLException e) {
      return false;
    }
  }
}
