package acklab;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import io.netty.channel.EventLoop;
import org.apache.activemq.artemis.api.core.ActiveMQRemoteDisconnectException;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.persistence.OperationContext;
import org.apache.activemq.artemis.core.postoffice.RoutingStatus;
import org.apache.activemq.artemis.core.protocol.stomp.StompConnection;
import org.apache.activemq.artemis.core.protocol.stomp.StompFrame;
import org.apache.activemq.artemis.core.protocol.stomp.StompFrameInterceptor;
import org.apache.activemq.artemis.core.protocol.stomp.StompProtocolManager;
import org.apache.activemq.artemis.core.protocol.stomp.v12.StompFrameV12;
import org.apache.activemq.artemis.core.remoting.FailureListener;
import org.apache.activemq.artemis.core.remoting.impl.netty.NettyConnection;
import org.apache.activemq.artemis.core.server.ActivateCallback;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.AckReason;
import org.apache.activemq.artemis.core.server.plugin.ActiveMQServerPlugin;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.apache.activemq.artemis.core.transaction.TransactionOperationAbstract;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.apache.activemq.artemis.spi.core.protocol.SessionCallback;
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
    private static final String DELIVERY_COUNT = "JMSXDeliveryCount";
    private static final Pattern UUID_MESSAGE_ID = Pattern.compile("ID:([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})");

    /** The queue of a service on trial, which counts as one of lab's. See trace.QueueVariable. */
    private static final String TRACED_QUEUE = System.getenv("LAB_TRACED_QUEUE");
    private static final String OPENWIRE = "OPENWIRE";
    private static final String OPENWIRE_MESSAGE_ID = "__HDR_MESSAGE_ID";

    private static final long LONGEST_SYNC_MS = 5000;
    private static final int CLEANERS = 12;

    private static final String LOGGED = "labLogged";
    /** Connections that log their own steps, and so stay out of the trace. Static, since an interceptor is another instance. */
    private static final Set<RemotingConnection> LABS_OWN = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    /** How lab's AMQP connections name their container. */
    private static final String LABS_CONTAINER = "acklab-";
    /** The AMQP message that this thread is delivering. It is never changed, so its STOMP frame gets the stamps. */
    private static final ThreadLocal<MessageReference> UNSTAMPED = new ThreadLocal<>();

    private final Map<Transaction, List<Runnable>> awaitingCommit = new ConcurrentHashMap<>();
    private final Map<Transaction, List<Runnable>> awaitingOpenWireRollback = new ConcurrentHashMap<>();
    private final Set<String> transactedSessions = ConcurrentHashMap.newKeySet();
    private final Set<String> preAcknowledgingSessions = ConcurrentHashMap.newKeySet();
    /** The consumers that the trace covers, each with the name of its session. */
    private final Map<ServerConsumer, String> tracedConsumers = new ConcurrentHashMap<>();
    /** Their open deliveries: the consumer or transaction that has each, and its fields. Its lock keeps reports in order. */
    private final Map<String, Map.Entry<Object, String>> held = new LinkedHashMap<>();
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
        if (!(message instanceof ICoreMessage) || !isLabQueue(message.getAddress())) {
            return;
        }
        if (message.getObjectProperty(OPENWIRE_MESSAGE_ID) instanceof SimpleString id) {
            message.putStringProperty(MESSAGE_ID, id.toString());
        } else if (message.getUserID() instanceof UUID id) {
            message.putStringProperty(MESSAGE_ID, "ID:" + id);
        } else if (message.getObjectProperty(MESSAGE_ID) != null) {
            Matcher id = UUID_MESSAGE_ID.matcher(message.getObjectProperty(MESSAGE_ID).toString());
            if (id.matches()) {
                message.setUserID(new UUID(UUID.TYPE_TIME_BASED, HexFormat.of().parseHex(id.group(1).replace("-", ""))));
            }
        }
    }

    private static boolean isLabQueue(Object name) {
        String text = String.valueOf(name);
        return name != null && (text.equals(TRACED_QUEUE) || text.startsWith("lab.") && !text.startsWith("lab.replies."));
    }

    @Override
    public void afterSend(ServerSession session, Transaction tx, Message message, boolean direct, boolean noAutoCreateQueue,
                          RoutingStatus result) {
        if (result != RoutingStatus.OK || !isTraced(session, message.getAddress())) {
            return;
        }
        String fields = describe(message, message.getAddress(), 0) + field("expires", message.getExpiration());
        String detail = message.isDurable() ? null : "non-persistent";
        onCommit(isClientsOwn(tx, session) ? tx : null, () -> trace("sent", fields, detail));
    }

    /** Tells a transaction that the client began from one that Artemis made for itself. */
    private boolean isClientsOwn(Transaction tx, ServerSession session) {
        if (tx == null || session == null) {
            return false;
        }
        return switch (session.getRemotingConnection().getProtocolName()) {
            case "AMQP" -> tx.getXid() != null; // Every AMQP session looks transacted.
            case OPENWIRE -> tx == session.getCurrentTransaction(); // None does.
            default -> transactedSessions.contains(session.getName());
        };
    }

    private boolean isTraced(ServerSession session, Object queue) {
        return ownedByLab && session != null && isLabQueue(queue) && !isLabsOwn(session.getRemotingConnection());
    }

    private static boolean isLabsOwn(RemotingConnection connection) {
        return "AMQP".equals(connection.getProtocolName())
            ? String.valueOf(connection.getClientID()).startsWith(LABS_CONTAINER)
            : LABS_OWN.contains(connection);
    }

    /** Artemis runs every acknowledgement in a transaction. Only a session that does so with its sends too has one of its own. */
    @Override
    public void beforeCreateSession(String name, String username, int minLargeMessageSize, RemotingConnection connection,
                                    boolean autoCommitSends, boolean autoCommitAcks, boolean preAcknowledge, boolean xa,
                                    String defaultAddress, SessionCallback callback, boolean autoCreateQueues,
                                    OperationContext context, Map<SimpleString, RoutingType> prefixes) {
        if (!autoCommitSends) {
            transactedSessions.add(name);
        }
        if (preAcknowledge) {
            preAcknowledgingSessions.add(name);
        }
    }

    /**
     * A STOMP session that ends gives its messages back only after a sync, but frees their groups at once, so another
     * worker would get a group's next message first. The same thread began that sync, and here it waits for it.
     */
    @Override
    public void beforeCloseSession(ServerSession session, boolean failed) {
        if (!"STOMP".equals(session.getRemotingConnection().getProtocolName())
            || session.getServerConsumers().stream().noneMatch(consumer -> hasGroups(consumer.getQueueName()))) {
            return;
        }
        try {
            server.getStorageManager().waitOnOperations(LONGEST_SYNC_MS);
        } catch (Exception journalFailure) {
            // Artemis reports that itself, and the session must close all the same.
        }
    }

    private boolean hasGroups(SimpleString queueName) {
        Queue queue = isLabQueue(queueName) ? server.locateQueue(queueName) : null;
        return queue != null && queue.getGroupCount() > 0;
    }

    @Override
    public void afterCloseSession(ServerSession session, boolean failed) {
        transactedSessions.remove(session.getName());
        preAcknowledgingSessions.remove(session.getName());
    }

    @Override
    public void afterCreateConsumer(ServerConsumer consumer) {
        if (!consumer.isBrowseOnly() && isTraced(server.getSessionByID(consumer.getSessionID()), consumer.getQueueName())) {
            tracedConsumers.put(consumer, consumer.getSessionID());
        }
    }

    @Override
    public void afterCloseConsumer(ServerConsumer consumer, boolean failed) {
        if (tracedConsumers.remove(consumer) != null) {
            traceReturnsFrom(consumer);
        }
    }

    /** Stock Artemis tells a STOMP client that a message is redelivered, but not how often. */
    @Override
    public void beforeDeliver(ServerConsumer consumer, MessageReference reference) {
        if (ownedByLab || reference.getQueue().getName().toString().startsWith("lab.")) {
            if (!(reference.getMessage() instanceof ICoreMessage)) {
                UNSTAMPED.set(reference);
            } else if (!consumer.isBrowseOnly() && !"AMQP".equals(consumer.getConnectionProtocolName())) { // AMQP has its own.
                reference.getMessage().putIntProperty(DELIVERY_COUNT, reference.getDeliveryCount());
            }
        }
        if (!ownedByLab || consumer.isBrowseOnly()) {
            return;
        }
        String session = tracedConsumers.get(consumer);
        synchronized (held) {
            traceReturn(reference);
            if (session != null && !preAcknowledgingSessions.contains(session)) {
                String fields = describe(reference);
                held.put(keyOf(reference), Map.entry(consumer, fields));
                trace("delivered", fields, null);
            }
        }
    }

    @Override
    public void afterDeliver(ServerConsumer consumer, MessageReference reference) {
        UNSTAMPED.remove();
    }

    /** Artemis has already encoded the frame that it made, so a stamped one goes in its place. */
    private static void sendStamped(StompFrame delivery, MessageReference reference, StompConnection connection) {
        Map<String, String> headers = new LinkedHashMap<>(delivery.getHeadersMap());
        headers.put(DELIVERY_COUNT, String.valueOf(reference.getDeliveryCount()));
        Object id = messageIdOf(reference.getMessage());
        if (id != null && isLabQueue(reference.getQueue().getName())) {
            headers.put(MESSAGE_ID, id.toString());
        }
        StompFrame stamped = new StompFrameV12(delivery.getCommand());
        headers.forEach(stamped::addHeader);
        stamped.setByteBody(delivery.getBodyAsBytes());
        connection.getManager().send(connection, stamped);
    }

    private void traceAcknowledgement(Transaction tx, MessageReference reference, ServerConsumer consumer, String session) {
        String key = keyOf(reference);
        String fields = describe(reference);
        if (tx == null) { // It is acknowledged ahead of its delivery.
            trace("delivered", fields, null);
        } else {
            synchronized (held) {
                held.put(key, Map.entry(tx, fields));
            }
        }
        boolean transacted = isClientsOwn(tx, server.getSessionByID(session));
        if (transacted && OPENWIRE.equals(consumer.getConnectionProtocolName())) {
            awaitingOpenWireRollback.computeIfAbsent(tx, absent -> new ArrayList<>())
                .add(() -> traceClientsRedelivery(consumer, reference));
        }
        String kind = transacted ? "committed" : "acknowledged";
        String detail = "STOMP".equals(consumer.getConnectionProtocolName()) && calledFrom("onNack") ? "nack" : null;
        onCommit(tx, () -> {
            release(key);
            trace(kind, fields, detail);
        });
    }

    /** An OpenWire client keeps what it rolls back, and delivers that to itself again. Artemis counts the attempt. */
    private void traceClientsRedelivery(ServerConsumer consumer, MessageReference reference) {
        String fields = describe(reference.getMessage(), reference.getQueue().getName(), reference.getDeliveryCount() + 1);
        synchronized (held) {
            traceReturn(reference);
            if (tracedConsumers.containsKey(consumer)) {
                held.put(keyOf(reference), Map.entry(consumer, fields));
                trace("delivered", fields, null);
            }
        }
    }

    private Map.Entry<Object, String> release(String key) {
        synchronized (held) {
            return held.remove(key);
        }
    }

    /** No hook tells of a return as such. It shows when the message moves on, or its holder ends, whichever is first. */
    private void traceReturn(MessageReference reference) {
        synchronized (held) {
            Map.Entry<Object, String> delivery = held.isEmpty() ? null : held.remove(keyOf(reference));
            if (delivery != null) {
                trace("returned", delivery.getValue(), "returned");
            }
        }
    }

    private void traceReturnsFrom(Object holder) {
        synchronized (held) {
            for (Iterator<Map.Entry<Object, String>> deliveries = held.values().iterator(); deliveries.hasNext();) {
                Map.Entry<Object, String> delivery = deliveries.next();
                if (delivery.getKey() == holder) {
                    deliveries.remove();
                    trace("returned", delivery.getValue(), "returned");
                }
            }
        }
    }

    private static String keyOf(MessageReference reference) {
        return reference.getQueue().getID() + "/" + reference.getMessageID();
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

    /** Sees frames in both directions. */
    @Override
    public boolean intercept(StompFrame frame, RemotingConnection remote) {
        // Only where the client acknowledges: Artemis would not do so itself for a frame that was held back.
        if (UNSTAMPED.get() != null && frame instanceof StompFrameV12 && frame.hasHeader("ack")) {
            MessageReference reference = UNSTAMPED.get();
            UNSTAMPED.remove();
            sendStamped(frame, reference, (StompConnection) remote);
            return false;
        }
        if (!"SEND".equals(frame.getCommand()) && !"SUBSCRIBE".equals(frame.getCommand())) {
            return sendsHere(frame, remote);
        }
        if ("true".equals(frame.getHeadersMap().remove(LOGGED))) {
            LABS_OWN.add(remote);
        }
        return true;
    }

    /**
     * Hands a connection's last frame to its event loop. Any other thread would hold the connection's lock while it
     * waits for that loop to close the socket, and the loop needs the lock for its next reply: all the loop's clients
     * then hang for 10 s, or for good. Artemis calls this on a second instance, which has no server.
     */
    private static boolean sendsHere(StompFrame outgoing, RemotingConnection remote) {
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
            Field cleaner = StompProtocolManager.class.getDeclaredField("executor");
            cleaner.setAccessible(true);
            cleaner.set(connection.getManager(), severalCleaners());
            sessionsAreSafe = true;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("The plug-in does not fit this release of Artemis", e);
        }
    }

    /**
     * Artemis closes STOMP sessions one at a time, and each queues for a lock behind every network thread, so a class's
     * rollbacks fall a minute behind. These take turns at it, and leave most of the pool for the syncs that they wait for.
     */
    private Executor severalCleaners() {
        List<? extends Executor> cleaners = Stream.generate(server.getExecutorFactory()::getExecutor).limit(CLEANERS).toList();
        AtomicInteger turn = new AtomicInteger();
        return task -> cleaners.get(Math.floorMod(turn.getAndIncrement(), CLEANERS)).execute(task);
    }

    @Override
    public void messageAcknowledged(Transaction tx, MessageReference reference, AckReason reason, ServerConsumer consumer) {
        if (!ownedByLab) {
            return;
        }
        String session = consumer == null ? null : tracedConsumers.get(consumer);
        if (reason == AckReason.NORMAL && session != null) {
            traceAcknowledgement(tx, reference, consumer, session);
            return;
        }
        traceReturn(reference);
        // A purge is also KILLED, and its message may be at a limit that was lowered since: only the caller tells.
        if (reason == AckReason.KILLED && (calledFrom("checkRedelivery") || calledFrom("reject") || calledFrom("processMessageAck"))) {
            reportDeadLetter(tx, reference);
        }
    }

    /** Only a move needs a transaction: without one, the message was discarded. */
    private void reportDeadLetter(Transaction move, MessageReference reference) {
        String address = reference.getQueue().getAddress().toString();
        Object to = server.getAddressSettingsRepository().getMatch(address).getDeadLetterAddress();
        String report = "dead?" + describe(reference) + field(move == null ? "unbound" : "to", to);
        onCommit(move, () -> report(report)); // Whoever reads the report may look in the DLQ at once.
    }

    private static boolean calledFrom(String method) {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(f -> f.getMethodName().equals(method)));
    }

    /** With no transaction, it runs at once. */
    private void onCommit(Transaction tx, Runnable action) {
        if (tx == null) {
            action.run();
            return;
        }
        List<Runnable> actions = new ArrayList<>();
        if (awaitingCommit.putIfAbsent(tx, actions) == null) {
            tx.addOperation(this);
        }
        awaitingCommit.getOrDefault(tx, actions).add(action);
    }

    @Override
    public void afterCommit(Transaction tx) {
        awaitingOpenWireRollback.remove(tx);
        List<Runnable> actions = awaitingCommit.remove(tx);
        if (actions != null) {
            actions.forEach(Runnable::run);
        }
    }

    @Override
    public void beforeRollback(Transaction tx) {
        List<Runnable> actions = awaitingOpenWireRollback.remove(tx);
        if (actions != null && calledFrom("processRollbackTransaction")) { // Else the client is gone.
            actions.forEach(Runnable::run);
        }
    }

    @Override
    public void afterRollback(Transaction tx) {
        awaitingCommit.remove(tx);
        traceReturnsFrom(tx);
    }

    private static String describe(MessageReference reference) {
        return describe(reference.getMessage(), reference.getQueue().getName(), reference.getDeliveryCount());
    }

    private static String describe(Message message, Object queue, int attempts) {
        return "attempts=" + attempts
            + field("queue", queue)
            + field("brokerId", message.getMessageID())
            + field("businessId", propertyOf(message, "businessId"))
            + field("order", propertyOf(message, "order"))
            + field(MESSAGE_ID, messageIdOf(message));
    }

    /** An AMQP message's own ID stands for the header that beforeSend gives to any other. */
    private static Object messageIdOf(Message message) {
        Object own = message instanceof ICoreMessage ? null : message.getUserID();
        if (own instanceof java.util.UUID) {
            return "ID:" + own;
        }
        return own instanceof String ? own : propertyOf(message, MESSAGE_ID);
    }

    /** Artemis takes an AMQP message without reading its properties, so they may be malformed. */
    private static Object propertyOf(Message message, String name) {
        try {
            return message.getObjectProperty(name);
        } catch (RuntimeException malformed) {
            return null;
        }
    }

    private static void trace(String kind, String fields, String detail) {
        long micros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
        report("trace?" + fields + field("kind", kind) + field("detail", detail) + field("at", micros));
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
