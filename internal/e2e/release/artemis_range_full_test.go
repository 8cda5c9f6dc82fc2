//go:build full && release

package release_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"acklab/internal/driver/drivertest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/remote"
)

// The ends of the range in docs/platforms.md. Every other test runs the release that lab installs.
const (
	oldestArtemis = "2.33.0"
	newestArtemis = "2.57.0"
)

// otherArtemis is a release's jars, and a stock etc folder to run them with.
type otherArtemis struct {
	version, jars, stockEtc string
}

var teacher = remote.Endpoint{User: "teacher", Password: "teacher-secret"}

// fetchArtemisRange gives both releases the oldest one's stock settings, since the newest comes as jars alone.
func fetchArtemisRange(t *testing.T) []otherArtemis {
	dir := t.TempDir()
	maven := func(folder string, args ...string) {
		e2e.MustShell(t, folder, []string{"MAVEN_OPTS=" + os.Getenv("MAVEN_OPTS") + " -XX:TieredStopAtLevel=1"}, "mvn",
			append(args, "-q", "-B")...)
	}
	oldest, newest := filepath.Join(dir, "apache-artemis-"+oldestArtemis), filepath.Join(dir, "newest")
	maven(dir, "dependency:copy", "-Dartifact=org.apache.activemq:apache-artemis:"+oldestArtemis+":zip:bin",
		"-DoutputDirectory=.")
	e2e.MustShell(t, dir, nil, "unzip", "-q", oldest+"-bin.zip")
	maven("testdata/newest-artemis", "dependency:copy-dependencies", "-Dartemis.version="+newestArtemis,
		"-DoutputDirectory="+newest)
	e2e.MustShell(t, dir, nil, "sh", filepath.Join(oldest, "bin", "artemis"), "create", "stock", "--silent",
		"--require-login",
		"--user", teacher.User, "--password", teacher.Password, "--no-web", "--no-autotune", "--nio")
	etc := filepath.Join(dir, "stock", "etc")
	e2e.Rewrite(t, filepath.Join(etc, "broker.xml"), `<max-disk-usage>90<`, `<max-disk-usage>-1<`)
	e2e.Rewrite(t, filepath.Join(etc, "artemis-roles.properties"), `\z`, "\nlab-teacher = "+teacher.User+"\n")
	return []otherArtemis{{oldestArtemis, filepath.Join(oldest, "lib"), etc}, {newestArtemis, newest, etc}}
}

// embeddedArtemis is an instance of another release, and a terminal that uses it.
type embeddedArtemis struct {
	otherArtemis
	l        e2e.Lab
	dir, etc string
	stop     func()
}

func (a otherArtemis) instance(t *testing.T) *embeddedArtemis {
	login, dir := teacher, t.TempDir()
	login.Host = e2e.FreeAddress(t)
	e := &embeddedArtemis{
		otherArtemis: a, l: e2e.InNewHome(t, "artemis").With("LAB_BROKER=" + login.URLWithLogin()), dir: dir,
		etc: filepath.Join(dir, "etc"),
	}
	e2e.Must(t, os.CopyFS(e.etc, os.DirFS(a.stockEtc)))
	e2e.Rewrite(t, filepath.Join(e.etc, "broker.xml"), `(?s)<acceptors>.*</acceptors>`,
		`<acceptors><acceptor name="stomp">tcp://`+login.Host+
			`?protocols=STOMP,AMQP;heartBeatToConnectionTtlModifier=5.0</acceptor></acceptors>`)
	return e
}

// configured adds what `lab broker config` prints for broker.xml, but for the TLS acceptor.
func (e *embeddedArtemis) configured() *embeddedArtemis {
	printed := strings.Join(e.l.OK("broker config").Lines, "\n")
	printed = regexp.MustCompile(`(?s)<acceptors>.*</acceptors>`).ReplaceAllString(printed, "")
	for _, part := range strings.Split(printed, "==> etc/") {
		if heading, text, _ := strings.Cut(part, " <==\n"); strings.HasPrefix(heading, "broker.xml") {
			e2e.AddToCore(e.l.T, filepath.Join(e.etc, "broker.xml"), text)
		}
	}
	if e.version == newestArtemis { // It refuses a SEND that has no destination-type, unless the default fits.
		e2e.Rewrite(e.l.T, filepath.Join(e.etc, "broker.xml"), `<address-setting match="lab.#">`,
			"$0<default-address-routing-type>ANYCAST</default-address-routing-type>")
	}
	e.l.Exec("broker config --write-plugin", e.etc).Is(exit.OK, "PLUGIN_WRITTEN")
	return e
}

func (e *embeddedArtemis) start() *embeddedArtemis {
	t := e.l.T
	server := exec.Command("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", "-Dartemis.instance="+e.dir,
		"-Djava.security.auth.login.config="+filepath.Join(e.etc, "login.config"),
		"-cp", e.etc+":"+filepath.Join(e.jars, "*"), "testdata/EmbeddedArtemis.java")
	var complaints strings.Builder
	server.Stderr = &complaints
	stdin, err := server.StdinPipe()
	e2e.Must(t, err)
	stdout, err := server.StdoutPipe()
	e2e.Must(t, err)
	e2e.Must(t, server.Start())
	e.stop = sync.OnceFunc(func() {
		_ = stdin.Close()
		_ = server.Wait()
	})
	t.Cleanup(e.stop)
	if said, _ := bufio.NewReader(stdout).ReadString('\n'); said != "serving\n" {
		e.stop()
		t.Fatalf("Artemis %s did not start: %s%s", e.version, said, &complaints)
	}
	if name := e.l.DialRaw().Server; !strings.Contains(name, e.version) {
		t.Fatalf("%s answered in place of %s", name, e.version)
	}
	return e
}

func (e *embeddedArtemis) target() drivertest.Target {
	target := e.l.Target()
	target.Private = func(t *testing.T) drivertest.Target { return e.instance(t).configured().start().target() }
	target.Restart = func() {
		e.stop()
		e.start()
	}
	return target
}

func (e *embeddedArtemis) replayStation() e2e.Outcome {
	return e.l.Exec("run dead-letters --verbose --broker", e.l.Endpoint().URLWithLogin())
}

func TestTheOldestAndTheNewestArtemis(t *testing.T) {
	t.Parallel()
	for _, release := range fetchArtemisRange(t) {
		t.Run(release.version+"-stock", func(t *testing.T) {
			t.Parallel()
			e := release.instance(t).start()
			typist := e.l.With("LAB_PREFIX=stock")
			e2e.TypeStationWithoutPlugin(typist, typist, "stock")

			// Without the plug-in, these messages have no user ID for a filter to read.
			e.l.OK("queue create --yes payments")
			e.l.OK("queue create --yes kept")
			e.l.OK("queue send --yes payments --body junk --count 2")
			e.l.OK("queue browse payments --body", "BROWSE body=junk", "BROWSE body=junk", "SUMMARY")
			e.l.OK("queue replay --yes payments --all --to kept", "REPLAY", "REPLAY", "REPLAYED replayed=2")
		})
		t.Run(release.version+"-configured", func(t *testing.T) {
			t.Parallel()
			e := release.instance(t).configured().start()
			played := e.replayStation().Is(exit.OK)
			if attempts := strings.Join(played.Values("RECEIVE", "attempt"), " "); !strings.Contains(attempts, "2") ||
				strings.Contains(attempts, "unknown") {
				t.Errorf("the plug-in counted no attempts:\n%s", played)
			}
			var except []string
			if release.version == oldestArtemis { // It swaps two of a group now and then, as docs/platforms.md says.
				except = []string{"GroupsKeepTheirOrderAmongWorkers"}
			}
			drivertest.Run(t, e.target(), except...)
		})
	}
}
