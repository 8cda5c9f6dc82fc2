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

	"acklab/internal/remote"
	"acklab/internal/stomp"
)

// Both passwords hold this, which no encoding changes.
const secret = "s3cr3t"

// School is a stock Artemis with what `lab broker config` prints added to it.
type School struct {
	admin, Instructor, Student remote.Endpoint // admin is the stock login, on a plain acceptor
	caFile, Logs               string
}

func NewSchool(t *testing.T, withPlugin bool) *School {
	l := InNewHome(t, "artemis")
	return newSchool(l, strings.Join(l.OK("broker config").Lines, "\n"), withPlugin)
}

// NewReleasedSchool has what an earlier release printed: only STOMP, and no permission to browse.
func NewReleasedSchool(t *testing.T) *School {
	config, err := os.ReadFile("testdata/released-config.txt")
	Must(t, err)
	return newSchool(InNewHome(t, "artemis"), string(config), false)
}

func newSchool(l Lab, config string, withPlugin bool) *School {
	s, t := &School{}, l.T
	var serverFile string
	s.caFile, serverFile = newCertificates(t)
	s.Instructor = remote.Endpoint{Host: FreeAddress(t), TLS: true, User: "instructor", Password: "i@/" + secret}
	s.Student = remote.Endpoint{Host: s.Instructor.Host, TLS: true, User: "student", Password: "s#" + secret}
	printed := strings.NewReplacer("LISTEN_ADDRESS", s.Student.Host, "KEY_AND_CERTIFICATE", serverFile,
		"INSTRUCTOR_PASSWORD", s.Instructor.Password, "STUDENT_PASSWORD", s.Student.Password,
	).Replace(config)
	_, s.admin = StockArtemis(t, func(etc string) {
		s.Logs = filepath.Join(etc, "..", "log")
		for _, part := range strings.Split(printed, "==> etc/")[1:] {
			heading, text, _ := strings.Cut(part, " <==\n")
			name, _, optional := strings.Cut(heading, ",")
			switch {
			case optional && !withPlugin:
			case optional:
				l.Exec("broker config --write-plugin", etc).Is(0, "PLUGIN_WRITTEN")
				fallthrough
			case name == "broker.xml":
				AddToCore(t, filepath.Join(etc, name), text)
			default:
				Rewrite(t, filepath.Join(etc, name), `\z`, "\n"+text)
			}
		}
	})
	trusting, err := s.Instructor.Trusting(s.caFile)
	Must(t, err)
	l.Eventually("the TLS acceptor serve", func() bool {
		conn, err := stomp.Dial(l.Ctx(), trusting)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
	return s
}

// AddToCore does as the printed text says: it adds to lists, and replaces single settings.
func AddToCore(t *testing.T, path, fragments string) {
	var core struct {
		Elements []struct {
			XMLName xml.Name
			Content string `xml:",innerxml"`
		} `xml:",any"`
	}
	Must(t, xml.Unmarshal([]byte("<core>"+fragments+"</core>"), &core))
	Rewrite(t, path, `(?s)<!--.*?-->|\z`, "")
	for _, element := range core.Elements {
		present, err := os.ReadFile(path)
		Must(t, err)
		start, end := "<"+element.XMLName.Local+">", "</"+element.XMLName.Local+">"
		switch {
		case !strings.Contains(string(present), start):
			Rewrite(t, path, "</core>", start+element.Content+end+"</core>")
		case strings.Contains(element.Content, "<"):
			Rewrite(t, path, end, element.Content+end)
		default:
			Rewrite(t, path, start+".*"+end, start+element.Content+end)
		}
	}
}

// Terminal is a new lab home that logs in as one of the two, and must never hold a password.
func (s *School) Terminal(t *testing.T, login remote.Endpoint, prefix string) Lab {
	l := InNewHome(t, "artemis").With("LAB_BROKER="+login.URLWithLogin(), "LAB_CA_FILE="+s.caFile, "LAB_PREFIX="+prefix)
	t.Cleanup(func() { HoldsNoSecret(t, string(l.Box.Home)) })
	return l
}

func HoldsNoSecret(t *testing.T, folder string) {
	t.Helper()
	Must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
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

func (o Outcome) showsNoSecret() Outcome {
	o.Lab.Helper()
	if strings.Contains(strings.Join(o.Lines, "\n")+o.Stderr, secret) {
		o.Lab.Fatalf("a password is shown:\n%s", o)
	}
	return o
}

// SettingsOutsideLab asks the broker, not lab, what applies to names that are not lab's.
func (s *School) SettingsOutsideLab(l Lab) (settings []string) {
	conn, err := stomp.Dial(l.Ctx(), s.admin)
	Must(l.T, err)
	defer conn.Close()
	replies := conn.NewInbox()
	Must(l.T, conn.Do(replies.Subscribe("admin.replies", "subscription-type", "MULTICAST")))
	for _, name := range []string{
		"#", "DLQ", "activemq.management", "shop.default.s05.orders", "labs.default.s06.orders",
	} {
		f := frame.New(frame.SEND, frame.Destination, "activemq.management", "reply-to", "admin.replies",
			"_AMQ_ResourceName", "broker", "_AMQ_OperationName", "getAddressSettingsAsJSON")
		f.Body = []byte(`["` + name + `"]`)
		Must(l.T, conn.Do(f))
		reply, err := replies.Next(l.Ctx(), Patience)
		Must(l.T, err)
		if !regexp.MustCompile(`deadLetterAddress\W+DLQ`).Match(reply.Body) {
			l.Fatalf("%s has lost the stock settings: %s", name, reply.Body)
		}
		settings = append(settings, string(reply.Body))
	}
	return settings
}
