package acklab;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import io.netty.channel.EventLoop;
import org.apache.activemq.artemis.api.core.ActiveMQRemoteDisconnectException;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.protocol.stomp.StompConnection;
import org.apache.activemq.artemis.core.protocol.stomp.StompFrame;
import org.apache.activemq.artemis.core.protocol.stomp.StompFrameInterceptor;
import org.apache.activemq.artemis.core.protocol.stomp.StompProtocolManager;
import org.apache.activemq.artemis.core.remoting.FailureListener;
import org.apache.activemq.artemis.core.remoting.impl.netty.NettyConnection;
import org.apache.activemq.artemis.core.server.ActivateCallback;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.AckReason;
import org.apache.activemq.artemis.core.server.plugin.ActiveMQServerPlugin;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.apache.activemq.artemis.core.transaction.TransactionOperationAbstract;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.apache.activemq.artemis.utils.UUID;

/**
 * What lab needs from inside the broker. In a broker that lab owns, it takes orders on stdin and reports on stdout;
 * reports.go is the other end. In anybody else's it does neither.
 *
 * <p>lab embeds exactly one class file, so there can be no inner classes. Run "go generate" after any change.
 */
public final class LabPlugin extends TransactionOperationAbstract
    implements ActiveMQServerPlugin, ActivateCallback, StompFrameInterceptor {

    private static final String MESSAGE_ID = "labMessageId";
    private static final Pattern UUID_MESSAGE_ID = Pattern.compile("ID:([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})");

    private final Map<Transaction, String> reportsAwaitingCommit = new ConcurrentHashMap<>();
    private volatile ActiveMQServer server;
    private volatile boolean ownedByLab;
    private boolean sessionsAreSafe;

    /** Off unless asked for: a service's stdin is closed from the start, which would halt it. */
    @Override
    public void init(Map<String, String> properties) {
        ownedByLab = Boolean.parseBoolean(properties.get("ownedByLab"));
    }

    @Override
    public void registered(ActiveMQServer server) {
        this.server = server;
        if (!ownedByLab) {
            return;
        }
        server.registerActivateCallback(this);
        Thread watcher = new Thread(LabPlugin::obeyStdin, "acklab-stdin");
        watcher.setDaemon(true);
        watcher.start();
    }

    /** Any byte asks for a clean stop. The end of the stream means that lab is gone, and no JVM may outlive it. */
    private static void obeyStdin() {
        try {
            while (System.in.read() >= 0) {
                // On its own thread, so that a stop that hangs is still watched.
                new Thread(() -> System.exit(0), "acklab-stop").start();
            }
        } catch (IOException brokenPipe) {
            // As good as its end.
        }
        Runtime.getRuntime().halt(1);
    }

    @Override
    public void activationComplete() {
        report("ready?port=" + server.getRemotingService().getAcceptor("stomp").getActualPort());
    }

    /** A JMS client reads a message's ID from its user ID, and lab from a header: each gets the one that the sender set. */
    @Override
    public void beforeSend(ServerSession session, Transaction tx, Message message, boolean direct, boolean noAutoCreateQueue) {
        if (!isLabQueue(message.getAddress())) {
            return;
        }
        if (message.getUserID() instanceof UUID id) {
            message.putStringProperty(MESSAGE_ID, "ID:" + id);
        } else if (message.getObjectProperty(MESSAGE_ID) != null) {
            Matcher id = UUID_MESSAGE_ID.matcher(message.getObjectProperty(MESSAGE_ID).toString());
            if (id.matches()) {
                message.setUserID(new UUID(UUID.TYPE_TIME_BASED, HexFormat.of().parseHex(id.group(1).replace("-", ""))));
            }
        }
    }

    private static boolean isLabQueue(Object name) {
        return name != null && name.toString().startsWith("lab.") && !name.toString().startsWith("lab.replies.");
    }

    /** Stock Artemis tells a STOMP client that a message is redelivered, but not how often. */
    @Override
    public void beforeDeliver(ServerConsumer consumer, MessageReference reference) {
        if (ownedByLab || reference.getQueue().getName().toString().startsWith("lab.")) {
            reference.getMessage().putIntProperty("JMSXDeliveryCount", reference.getDeliveryCount());
        }
    }

    /**
     * When a client dies, the session's clean-up races with STOMP's own, which can skip the redelivery delay or strand
     * the message. STOMP's is enough.
     */
    @Override
    public void afterCreateSession(ServerSession session) {
        RemotingConnection connection = session.getRemotingConnection();
        if ("STOMP".equals(connection.getProtocolName()) && session instanceof FailureListener) {
            connection.removeFailureListener((FailureListener) session);
        }
    }

    /**
     * Hands a connection's last frame to its event loop. Any other thread would hold the connection's lock while it
     * waits for that loop to close the socket, and the loop needs the lock for its next reply: all the loop's clients
     * then hang for 10 s, or for good. Artemis calls this on a second instance, which has no server.
     */
    @Override
    public boolean intercept(StompFrame outgoing, RemotingConnection remote) {
        EventLoop loop = remote.getTransportConnection().getEventLoop();
        boolean last = outgoing.needsDisconnect() || "ERROR".equals(outgoing.getCommand());
        if (!last || loop.inEventLoop()) {
            return true;
        }
        StompConnection connection = (StompConnection) remote;
        loop.execute(() -> connection.getManager().send(connection, outgoing));
        return false;
    }

    /**
     * Artemis clears up after dead clients on one thread, which waits each time for the client's event loop: when a
     * class crashes together, the last order comes back many seconds late. On its own loop, each goes at once.
     */
    @Override
    public void afterCreateConnection(RemotingConnection remote) {
        if (remote instanceof StompConnection connection && remote.getTransportConnection() instanceof NettyConnection socket) {
            makeSessionsSafe(connection);
            socket.getChannel().closeFuture().addListener(closed -> connection.fail(new ActiveMQRemoteDisconnectException()));
        }
    }

    /**
     * All threads share one plain HashMap of STOMP sessions, and a session that it loses never gives its messages back.
     * No setting reaches the map. It is still empty when the first connection gets here.
     */
    private synchronized void makeSessionsSafe(StompConnection connection) {
        if (sessionsAreSafe) {
            return;
        }
        try {
            Field sessions = StompProtocolManager.class.getDeclaredField("sessions");
            sessions.setAccessible(true);
            sessions.set(connection.getManager(), new ConcurrentHashMap<>());
            sessionsAreSafe = true;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("The plug-in does not fit this release of Artemis", e);
        }
    }

    @Override
    public void messageAcknowledged(Transaction move, MessageReference reference, AckReason reason, ServerConsumer consumer) {
        if (!ownedByLab || reason != AckReason.KILLED || !attemptsRanOut()) {
            return;
        }
        Message message = reference.getMessage();
        String report = "dead?attempts=" + reference.getDeliveryCount()
            + field("queue", reference.getQueue().getName())
            + field("brokerId", message.getMessageID())
            + field("businessId", message.getObjectProperty("businessId"))
            + field("order", message.getObjectProperty("order"))
            + field("labMessageId", message.getObjectProperty("labMessageId"));
        if (move == null) { // Only a move needs a transaction: this one was discarded.
            report(report);
            return;
        }
        String address = reference.getQueue().getAddress().toString();
        Object to = server.getAddressSettingsRepository().getMatch(address).getDeadLetterAddress();
        // Whoever reads the report may look in the DLQ at once.
        reportsAwaitingCommit.put(move, report + field("to", to));
        move.addOperation(this);
    }

    /** A purge is also KILLED, and its message may be at a limit that was lowered since: only the caller tells. */
    private static boolean attemptsRanOut() {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(f -> f.getMethodName().equals("checkRedelivery")));
    }

    @Override
    public void afterCommit(Transaction move) {
        String report = reportsAwaitingCommit.remove(move);
        if (report != null) {
            report(report);
        }
    }

    @Override
    public void afterRollback(Transaction move) {
        reportsAwaitingCommit.remove(move);
    }

    /** Values are users' text. URL encoding keeps them on one ASCII line, whatever the JVM's charset. */
    private static String field(String name, Object value) {
        return value == null ? "" : "&" + name + "=" + URLEncoder.encode(value.toString(), StandardCharsets.UTF_8);
    }

    private static void report(String report) {
        System.out.println("acklab:" + report);
        System.out.flush();
    }
}
