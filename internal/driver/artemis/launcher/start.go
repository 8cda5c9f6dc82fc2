// Package launcher installs, configures and runs Apache ActiveMQ Artemis.
package launcher

import (
	"context"
	"net"
	"path/filepath"
	"strconv"
	"time"

	"acklab/internal/broker/trace"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/jvm"
	"acklab/internal/platform/proc"
)

// startLimit allows for a virus scanner that reads every jar first.
const startLimit = 3 * time.Minute

// Config describes one broker.
type Config struct {
	// Dir is the instance's folder. Its etc is rewritten at each start; its data is kept.
	Dir     string
	Install InstallOptions
	// Port is on the loopback interface; 0 takes any free one.
	Port           int
	User, Password string
	// Events, if set, takes a DEAD_LETTER for each message that uses up its attempts.
	// Stop and Kill wait for it to return, so it must not call them.
	Events event.Sink
	// Trace, if set, takes what the broker does for clients other than lab, on the same terms.
	Trace trace.Sink
}

// Start returns once Artemis serves STOMP. ctx bounds only the start-up.
func Start(ctx context.Context, config Config) (*Server, error) {
	return start(ctx, config, settingsFor(config))
}

func start(ctx context.Context, config Config, values settings) (*Server, error) {
	if config.User == "" || config.Password == "" {
		return nil, exit.Errorf(exit.Failure, "Artemis needs a login, and none was given.")
	}
	java, err := jvm.Find(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkPort(config.Port); err != nil {
		return nil, err
	}
	installation, err := Install(ctx, config.Install)
	if err != nil {
		return nil, err
	}
	instance, err := filepath.Abs(config.Dir)
	if err == nil {
		err = writeEtc(instance, values)
	}
	if err != nil {
		return nil, exit.Errorf(exit.Failure,
			"Cannot configure Artemis: %w. Check that folder's permissions and free space.", err)
	}
	if err := checkDisk(instance); err != nil {
		return nil, err
	}

	cmd := proc.Command(context.WithoutCancel(ctx), jvm.Env(), java.Path, javaArguments(installation.Dir, instance)...)
	cmd.Dir = proc.PlainPath(instance)
	server, err := launch(cmd, filepath.Join(instance, logName), config.Events, config.Trace)
	if err != nil {
		return nil, exit.Errorf(exit.Failure,
			"Cannot run Artemis: %w. Check the Java installation, and the permissions of %s.", err, instance)
	}
	if err := server.awaitReady(ctx, startLimit); err != nil {
		return nil, err
	}
	return server, nil
}

// checkPort says at once what the JVM would take seconds to find.
func checkPort(port int) error {
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return exit.Errorf(exit.Failure,
			"Port %d is taken or not allowed. Take a free one with: lab broker start --port 0", port)
	}
	return listener.Close()
}

// checkDisk spares the user a broker that starts and then refuses every send.
func checkDisk(dir string) error {
	if free, err := proc.FreeBytes(dir); err == nil && free < MinDiskFree {
		return exit.Errorf(exit.Failure,
			"The disk that holds %s has %d MB free, and Artemis needs %d MB. Free some space, then try again.",
			dir, free>>20, MinDiskFree>>20)
	}
	return nil
}

// javaArguments are for a JVM that runs in the instance's folder.
func javaArguments(home, instance string) []string {
	home, instance = proc.PlainPath(home), proc.PlainPath(instance)
	return []string{
		"-Xms128m", "-Xmx2g", "-XX:+ExitOnOutOfMemoryError",
		// On two cores, the optimising compiler and a concurrent collector cost more than they give.
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-XX:-UsePerfData", // A killed JVM would leave its file behind.
		"-Djava.net.preferIPv4Stack=true",
		"-Djdk.net.hosts.file=" + filepath.Join("etc", "hosts"),
		"-Djava.security.auth.login.config=" + filepath.Join("etc", "login.config"),
		"-Dlog4j2.disableJmx=true",
		"-Dartemis.home=" + home,
		"-Dartemis.instance=" + instance,
		"-classpath", filepath.Join(home, "lib", bootJar),
		"org.apache.activemq.artemis.boot.Artemis", "run",
	}
}
