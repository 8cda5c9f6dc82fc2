package shop;

import com.arjuna.ats.internal.jta.utils.XAUtils;
import java.util.Arrays;
import java.util.List;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jboss.tm.XAResourceWrapper;

/**
 * Passes each call to a real resource, and tells an observer what that confirmed. It must not be
 * Serializable, or Narayana would store it in the log.
 */
final class Resource implements XAResourceWrapper {
  static final String BROKER = "broker";
  static final String DATABASE = "database";

  /** Sees the protocol go by. */
  interface Observer {
    default void prepared(String resource, String uid) {}

    /** The manager is about to commit a prepared branch, so its decision is in the log. */
    default void decided(String uid) {}

    void committed(String resource, String uid);

    void rolledBack(String resource, String uid);
  }

  private final String name;
  private final XAResource real;
  private final Observer observer;
  private boolean enlisted;
  private boolean everEnlisted;
  private boolean active; // from its branch's start to its end or suspension
  private boolean usedOutside;

  Resource(String name, XAResource real, Observer observer) {
    this.name = name;
    this.real = real;
    this.observer = observer;
  }

  /** The resource's own list of this node's prepared transactions. */
  static List<String> preparedIn(XAResource resource) throws XAException {
    return Arrays.stream(resource.recover(TMSTARTRSCAN | TMENDRSCAN))
        .filter(xid -> Lab.setting("NODE").equals(XAUtils.getXANodeName(xid)))
        .map(Lab::uidOf)
        .toList();
  }

  List<String> prepared() throws XAException {
    return preparedIn(real);
  }

  boolean isEnlisted() {
    return enlisted;
  }

  /** Notes work on the resource, which a transaction covers only while its branch is active. */
  void use(boolean inTransaction) {
    usedOutside |= !(active && inTransaction);
  }

  /** Whether it has had a branch, and work that no branch covered. */
  boolean wasUsedOutsideItsBranch() {
    return everEnlisted && usedOutside;
  }

  @Override
  public void start(Xid xid, int flags) throws XAException {
    real.start(xid, flags);
    enlisted = true;
    everEnlisted = true;
    active = true;
  }

  @Override
  public void end(Xid xid, int flags) throws XAException {
    active = false;
    real.end(xid, flags);
  }

  @Override
  public int prepare(Xid xid) throws XAException {
    int vote = real.prepare(xid);
    observer.prepared(name, Lab.uidOf(xid));
    return vote;
  }

  @Override
  public void commit(Xid xid, boolean onePhase) throws XAException {
    if (!onePhase) {
      observer.decided(Lab.uidOf(xid));
    }
    real.commit(xid, onePhase);
    enlisted = false;
    observer.committed(name, Lab.uidOf(xid));
  }

  @Override
  public void rollback(Xid xid) throws XAException {
    // Recovery can take a branch that it has just committed for an orphan, and H2 would confirm
    // a rollback of it that does nothing.
    if (!enlisted && !prepared().contains(Lab.uidOf(xid))) {
      return;
    }
    real.rollback(xid);
    enlisted = false;
    observer.rolledBack(name, Lab.uidOf(xid));
  }

  @Override
  public Xid[] recover(int flags) throws XAException {
    return real.recover(flags);
  }

  @Override
  public void forget(Xid xid) throws XAException {
    real.forget(xid);
  }

  @Override
  public boolean isSameRM(XAResource other) {
    return other == this;
  }

  @Override
  public int getTransactionTimeout() throws XAException {
    return real.getTransactionTimeout();
  }

  @Override
  public boolean setTransactionTimeout(int seconds) throws XAException {
    return real.setTransactionTimeout(seconds);
  }

  @Override
  public XAResource getResource() {
    return real;
  }

  @Override
  public String getJndiName() {
    return name;
  }

  @Override
  public String getProductName() {
    return name;
  }

  @Override
  public String getProductVersion() {
    return "";
  }
}
