package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.sql.SQLException;
import javax.transaction.xa.XAResource;

/** The two systems, already connected. The lab implements this, so leave it as it is. */
public interface Shop {
  /** The broker's side of a transaction: what XASession.getXAResource() returns. */
  XAResource broker();

  /** The database's side of a transaction: what XAConnection.getXAResource() returns. */
  XAResource database();

  /** Takes the next order from the broker, or returns null if none comes soon. */
  Message receive() throws JMSException;

  /** Writes the charge. If the database is in no transaction, that commits at once. */
  void charge(Message order) throws SQLException;
}
