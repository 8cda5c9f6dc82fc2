package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.apache.activemq.artemis.jms.client.ActiveMQXAConnectionFactory;

/** The process behind `lab xa`. It does the tasks that its arguments name, in turn. */
public final class Main {
  private final Database database;
  private final Coordinator coordinator;

  private Main(Database database, Coordinator coordinator) {
    this.database = database;
    this.coordinator = coordinator;
  }

  /** Exits outright, since the libraries leave threads behind. */
  public static void main(String[] tasks) {
    Logger.getLogger("").setLevel(Level.WARNING);
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
    try (var database = new Database()) {
      var main = new Main(database, new Coordinator());
      for (String task : tasks) {
        main.run(task);
      }
    } catch (Exception | LinkageError e) {
      e.printStackTrace();
      Lab.report("ERROR", "reason", e);
      Runtime.getRuntime().halt(1);
    }
    Lab.report("END");
    Runtime.getRuntime().halt(0);
  }

  private void run(String task) throws Exception {
    switch (task) {
      case "separate" -> consumeSeparately();
      case "xa" -> consumeGlobally(false);
      case "exercise" -> consumeGlobally(true);
      case "recover" -> recover();
      case "prepared" -> reportPrepared();
      case "ledger" -> database.reportCharges();
      default -> throw new IllegalArgumentException(task);
    }
  }

  private static String url() {
    // No prefetch: a crash costs an attempt to every order that the client holds.
    return Lab.setting("URL") + "?consumerWindowSize=0";
  }

  private static XAConnection connectWithXa() throws JMSException {
    return new ActiveMQXAConnectionFactory(url())
        .createXAConnection(Lab.setting("USER"), Lab.setting("PASSWORD"));
  }

  private void consumeSeparately() throws Exception {
    try (var factory = new ActiveMQConnectionFactory(url());
        var connection = factory.createConnection(Lab.setting("USER"), Lab.setting("PASSWORD"))) {
      var progress = new Progress();
      Session session = connection.createSession(Session.SESSION_TRANSACTED);
      connection.start();
      consume(Routine.separate(session, database, progress), progress);
    }
  }

  private void consumeGlobally(boolean asExercise) throws Exception {
    try (XAConnection connection = connectWithXa()) {
      var progress = new Progress();
      XASession session = connection.createXASession();
      connection.start();
      var global = Global.over(session, database, coordinator.manager(), progress);
      consume(asExercise ? new Exercise(global) : global, progress);
    }
  }

  private static void consume(Routine routine, Progress progress) throws Exception {
    long patience = TimeUnit.MILLISECONDS.toNanos(Long.parseLong(Lab.setting("TIMEOUT")));
    long began = System.nanoTime();
    long idleSince = began;
    while (progress.received() < Lab.number("COUNT")) {
      final int before = progress.received();
      final boolean lastTry = System.nanoTime() - idleSince >= patience;
      progress.reset();
      routine.handle();
      if (progress.received() > before) {
        idleSince = System.nanoTime();
      } else if (lastTry) {
        return;
      }
    }
    Lab.report("TIMED", "micros", TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - began));
  }

  private void recover() throws Exception {
    Resource.Observer observer =
        new Resource.Observer() {
          @Override
          public void committed(String resource, String uid) {
            Lab.report("RECOVER", "resource", resource, "xid", uid, "outcome", "commit");
          }

          @Override
          public void rolledBack(String resource, String uid) {
            Lab.report("RECOVER", "resource", resource, "xid", uid, "outcome", "rollback");
          }
        };
    try (XAConnection connection = connectWithXa()) {
      coordinator.recover(
          new Resource(Resource.BROKER, connection.createXASession().getXAResource(), observer),
          new Resource(Resource.DATABASE, database.resource(), observer));
    }
  }

  private void reportPrepared() throws Exception {
    for (String uid : Resource.preparedIn(database.resource())) {
      Lab.report("PREPARED", "resource", Resource.DATABASE, "xid", uid);
    }
    for (String uid : coordinator.decisions()) {
      Lab.report("LOGGED", "resource", "log", "xid", uid, "outcome", "commit");
    }
  }
}
