package shop;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.XAConnection;
import javax.transaction.xa.XAResource;
import org.h2.jdbcx.JdbcDataSource;

/** The shop's H2 database, in the working folder. Nothing in it stops a second charge. */
final class Database implements AutoCloseable {
  // By default H2 writes a commit up to half a second after confirming it.
  private static final String URL = "jdbc:h2:./shop;WRITE_DELAY=0;LOCK_TIMEOUT=500";

  private final XAConnection xaConnection;
  private final Connection connection;

  Database() throws SQLException {
    var source = new JdbcDataSource();
    source.setURL(URL);
    xaConnection = source.getXAConnection();
    connection = xaConnection.getConnection();
    try (Statement statement = connection.createStatement()) {
      statement.execute(
          """
          CREATE TABLE IF NOT EXISTS charges (entry BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            business_id VARCHAR, order_name VARCHAR, message_id VARCHAR);
          CREATE TABLE IF NOT EXISTS till (sales BIGINT);
          INSERT INTO till SELECT 0 WHERE NOT EXISTS (SELECT * FROM till)
          """);
    }
  }

  XAResource resource() throws SQLException {
    return xaConnection.getXAResource();
  }

  Connection connection() {
    return connection;
  }

  /** Every sale also updates the till's one row, and so holds its lock until the end. */
  void charge(Order order) throws SQLException {
    try (PreparedStatement count =
            connection.prepareStatement("UPDATE till SET sales = sales + 1");
        PreparedStatement insert =
            connection.prepareStatement("INSERT INTO charges VALUES (DEFAULT, ?, ?, ?)")) {
      count.executeUpdate();
      insert.setString(1, order.businessId());
      insert.setString(2, order.name());
      insert.setString(3, order.messageId());
      insert.executeUpdate();
    }
  }

  void reportCharges() throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("SELECT * FROM charges ORDER BY entry")) {
      while (rows.next()) {
        Lab.report(
            "ENTRY",
            "businessId", rows.getString("business_id"),
            "order", rows.getString("order_name"),
            "JMSMessageID", rows.getString("message_id"));
      }
    }
  }

  @Override
  public void close() throws SQLException {
    xaConnection.close();
  }
}
