package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;

/** Reports each step of the current order, and dies at the point that the lab has chosen. */
final class Progress implements Resource.Observer {
  private int received;
  private boolean holding;
  private int prepares;
  private int commits;
  private int resources;
  private boolean decided;
  private String failure;

  int received() {
    return received;
  }

  /** What is reported from now on is about no order, until the next one comes. */
  void reset() {
    holding = false;
  }

  void receive(Message message) throws JMSException {
    received++;
    holding = true;
    prepares = 0;
    commits = 0;
    decided = false;
    failure = "requested";
    Order order = Order.from(message);
    Lab.report(
        "RECEIVE",
        "businessId", order.businessId(),
        "order", order.name(),
        "JMSMessageID", order.messageId(),
        "JMSRedelivered", message.getJMSRedelivered(),
        "attempt", message.getIntProperty("JMSXDeliveryCount"));
    reach("after-receive");
  }

  void fail(String reason) {
    failure = reason;
  }

  /** Says how many commits will finish the order, where no prepare will. */
  void expectCommits(int count) {
    resources = count;
  }

  void reach(String point) {
    if (holding && point.equals(Lab.setting("CRASH")) && received == Lab.number("COUNT")) {
      Lab.crash(point);
    }
  }

  @Override
  public void prepared(String resource, String uid) {
    report("PREPARE", "resource", resource, "xid", uid);
    reach(++prepares == 1 ? "between-prepares" : "after-prepare");
  }

  @Override
  public void decided(String uid) {
    if (!decided) {
      decided = true;
      report("DECISION", "resource", "log", "xid", uid, "outcome", "commit");
      reach("after-decision");
    }
  }

  @Override
  public void committed(String resource, String uid) {
    report("COMMIT", "resource", resource, "xid", uid);
    reach(++commits < Math.max(prepares, resources) ? "between-commits" : "after-commit");
  }

  @Override
  public void rolledBack(String resource, String uid) {
    report("ROLLBACK", "resource", resource, "xid", uid, "reason", failure);
  }

  private void report(String name, Object... keysAndValues) {
    if (holding) {
      Lab.report(name, keysAndValues);
    }
  }
}
