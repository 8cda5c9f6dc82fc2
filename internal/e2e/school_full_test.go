//go:build full

package e2e

import (
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/stomp"
)

// Both passwords hold this, which no encoding changes.
const secret = "s3cr3t"

// school is a stock Artemis with what `lab broker config` prints added to it.
type school struct {
	admin, instructor, student stomp.Endpoint // admin is the stock login, on a plain acceptor
	caFile, logs               string
}

func newSchool(t *testing.T, withPlugin bool) *school {
	s, l := &school{}, inNewHome(t, "artemis")
	var serverFile string
	s.caFile, serverFile = newCertificates(t)
	s.instructor = stomp.Endpoint{Host: freeAddress(t), TLS: true, User: "instructor", Password: "i@/" + secret}
	s.student = stomp.Endpoint{Host: s.instructor.Host, TLS: true, User: "student", Password: "s#" + secret}
	printed := strings.NewReplacer("LISTEN_ADDRESS", s.student.Host, "KEY_AND_CERTIFICATE", serverFile,
		"INSTRUCTOR_PASSWORD", s.instructor.Password, "STUDENT_PASSWORD", s.student.Password,
	).Replace(strings.Join(l.ok("broker config").Lines, "\n"))
	_, s.admin = stockArtemis(t, func(etc string) {
		s.logs = filepath.Join(etc, "..", "log")
		for _, part := range strings.Split(printed, "==> etc/")[1:] {
			heading, text, _ := strings.Cut(part, " <==\n")
			name, _, optional := strings.Cut(heading, ",")
			switch {
			case optional && !withPlugin:
			case optional:
				l.run("broker config --write-plugin", etc).is(0, "PLUGIN_WRITTEN")
				fallthrough
			case name == "broker.xml":
				addToCore(t, filepath.Join(etc, name), text)
			default:
				rewrite(t, filepath.Join(etc, name), `\z`, "\n"+text)
			}
		}
	})
	trusting, err := s.instructor.Trusting(s.caFile)
	must(t, err)
	l.eventually("the TLS acceptor serve", func() bool {
		conn, err := stomp.Dial(l.ctx(), trusting)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
	return s
}

// addToCore does as the printed text says: it adds to lists, and replaces single settings.
func addToCore(t *testing.T, path, fragments string) {
	var core struct {
		Elements []struct {
			XMLName xml.Name
			Content string `xml:",innerxml"`
		} `xml:",any"`
	}
	must(t, xml.Unmarshal([]byte("<core>"+fragments+"</core>"), &core))
	rewrite(t, path, `(?s)<!--.*?-->|\z`, "")
	for _, element := range core.Elements {
		present, err := os.ReadFile(path)
		must(t, err)
		start, end := "<"+element.XMLName.Local+">", "</"+element.XMLName.Local+">"
		switch {
		case !strings.Contains(string(present), start):
			rewrite(t, path, "</core>", start+element.Content+end+"</core>")
		case strings.Contains(element.Content, "<"):
			rewrite(t, path, end, element.Content+end)
		default:
			rewrite(t, path, start+".*"+end, start+element.Content+end)
		}
	}
}

// terminal is a new lab home that logs in as one of the two, and must never hold a password.
func (s *school) terminal(t *testing.T, login stomp.Endpoint, prefix string) lab {
	l := inNewHome(t, "artemis").with("LAB_BROKER="+login.URLWithLogin(), "LAB_CA_FILE="+s.caFile, "LAB_PREFIX="+prefix)
	t.Cleanup(func() { holdsNoSecret(t, string(l.box.Home)) })
	return l
}

func holdsNoSecret(t *testing.T, folder string) {
	t.Helper()
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if strings.Contains(string(content), secret) {
			t.Errorf("%s holds a password", path)
		}
		return err
	}))
}

func (o outcome) showsNoSecret() outcome {
	o.l.Helper()
	if strings.Contains(strings.Join(o.Lines, "\n")+o.Stderr, secret) {
		o.l.Fatalf("a password is shown:\n%s", o)
	}
	return o
}

// settingsOutsideLab asks the broker, not lab, what applies to names that are not lab's.
func (s *school) settingsOutsideLab(l lab) (settings []string) {
	conn, err := stomp.Dial(l.ctx(), s.admin)
	must(l.T, err)
	defer conn.Close()
	replies := conn.NewInbox()
	must(l.T, conn.Do(replies.Subscribe("admin.replies", "subscription-type", "MULTICAST")))
	for _, name := range []string{"#", "DLQ", "activemq.management", "shop.default.s05.orders", "labs.default.s06.orders"} {
		f := frame.New(frame.SEND, frame.Destination, "activemq.management", "reply-to", "admin.replies",
			"_AMQ_ResourceName", "broker", "_AMQ_OperationName", "getAddressSettingsAsJSON")
		f.Body = []byte(`["` + name + `"]`)
		must(l.T, conn.Do(f))
		reply, err := replies.Next(l.ctx(), patience)
		must(l.T, err)
		if !regexp.MustCompile(`deadLetterAddress\W+DLQ`).Match(reply.Body) {
			l.Fatalf("%s has lost the stock settings: %s", name, reply.Body)
		}
		settings = append(settings, string(reply.Body))
	}
	return settings
}
