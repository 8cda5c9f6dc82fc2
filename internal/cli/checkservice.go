package cli

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"acklab/internal/crashtest"
	"acklab/internal/driver"
	"acklab/internal/messaging"
	"acklab/internal/platform/outfile"
	"acklab/internal/platform/proc"
	"acklab/internal/queuetool"
	"acklab/internal/shop/order"
)

// serviceFlags fit a check to a service as it is.
type serviceFlags struct {
	flags               *pflag.FlagSet
	fit                 crashtest.Fit
	body, effects, log  string
	headers, env, links []string
}

var serviceFlagNames = []string{
	"queue", "exchange", "routing-key", "body", "id", "header", "link", "effects", "output", "env", "settle", "log",
}

func (s *serviceFlags) add(flags *pflag.FlagSet) {
	const with = "with --promise: "
	s.flags, s.fit.IDs = flags, crashtest.TextIDs
	s.fit.Settle = crashtest.DefaultSettle
	flags.StringVar(&s.fit.Queue, "queue", "", with+"the `queue` that the service listens on")
	flags.StringVar(&s.fit.Route.Exchange, "exchange", "",
		with+"on RabbitMQ, the `exchange` that its producer publishes to")
	flags.StringVar(&s.fit.Route.Key, "routing-key", "", with+"the `key` that goes with --exchange")
	flags.StringVar(&s.body, "body", "",
		with+"a `file` with the message to send, where "+crashtest.BodyPlaceholder+" stands for its ID")
	choiceVar(flags, &s.fit.IDs, "id", with+"the form of business IDs",
		crashtest.TextIDs, crashtest.UUIDs, crashtest.IntIDs)
	flags.StringArrayVar(&s.headers, "header", nil,
		with+"add the header `NAME=VALUE`, or NAME:=VALUE for a number or a boolean; may be repeated")
	flags.StringArrayVar(&s.links, "link", nil,
		with+"watch and break `NAME=HOST:PORT`, which the worker gets as LAB_NAME_HOST and LAB_NAME_PORT; may be repeated")
	flags.StringVar(&s.effects, "effects", "",
		with+"a shell `command` that prints a line, with the business ID, for each effect")
	flags.StringVar(&s.fit.Output, "output", "", with+"the `queue` on which it announces each order that took effect")
	flags.StringArrayVar(&s.env, "env", nil,
		with+"give the worker `NAME=VALUE`, where {LAB_...} stands for a variable of the lab's; may be repeated")
	millisVar(flags, &s.fit.Settle, "settle", with+"how long work may trail its acknowledgement")
	flags.StringVar(&s.log, "log", "", with+"write all that the worker prints to this `file`")
}

var variableName = regexp.MustCompile(`^[^=\s]+=`)

func (s *serviceFlags) campaign(engine driver.Driver) (c crashtest.Campaign, err error) {
	c = crashtest.Campaign{Trials: crashtest.ServiceTrials(), Effects: s.effects, Fresh: true, Fit: s.fit}
	c.Env, c.Trails = s.env, s.flags.Changed("settle")
	for _, variable := range s.env {
		if !variableName.MatchString(variable) {
			return c, usagef("%.200q cannot follow --env. Write NAME=VALUE.", variable)
		}
	}
	switch {
	case s.flags.Changed("effects") && strings.TrimSpace(s.effects) == "":
		return c, usagef("--effects names no command. Give one that prints a line for each effect.")
	case c.Settle < 100*time.Millisecond:
		return c, usagef("--settle needs at least 100 ms. Write a time such as 10s.")
	}
	if err := errors.Join(s.checkRoute(engine), s.checkQueues(engine)); err != nil {
		return c, err
	}
	if c.Links, err = crashtest.ParseLinks(s.links); err != nil {
		return c, err
	}
	if c.Headers, err = s.parseHeaders(); err != nil || s.body == "" {
		return c, err
	}
	saved, err := proc.ReadAtMost(s.body, crashtest.LargestBody+1)
	if err != nil {
		return c, usagef("The file after --body cannot be read (%w). Check its path.", err)
	}
	c.Body, err = crashtest.ParseBody(s.body, saved, c.Headers)
	return c, err
}

func (s *serviceFlags) checkRoute(engine driver.Driver) error {
	switch route, able := s.fit.Route, driver.With(driver.AMQP091); {
	case route == driver.Route{}:
		return nil
	case !engine.Can(driver.AMQP091):
		return usagef("Only %s has exchanges. Add --engine %s, or leave out --exchange and --routing-key.",
			able.Title, able.Name)
	case route.Exchange == "":
		return usagef("--routing-key goes with --exchange. Add that; without both, orders go straight to the queue.")
	case max(len(route.Exchange), len(route.Key)) > longestAMQPName:
		return usagef("--exchange and --routing-key take up to %d bytes each. Give shorter ones.", longestAMQPName)
	default:
		return nil
	}
}

const longestAMQPName = 255

func (s *serviceFlags) checkQueues(engine driver.Driver) error {
	for _, flag := range []string{"queue", "output"} {
		if !s.flags.Changed(flag) {
			continue
		}
		name := s.flags.Lookup(flag).Value.String()
		if strings.HasPrefix(name, order.QueuePrefix) {
			return usagef("--%s %.300s has a name like the course's queues. Give one that does not begin with %s",
				flag, name, order.QueuePrefix)
		}
		if !engine.Can(driver.AMQP091) {
			if err := checkNewQueueName(name); err != nil {
				return err
			}
		} else if name == "" || len(name+".expiry") > longestAMQPName || strings.HasPrefix(name, "amq.") {
			return usagef("--%s needs a name of 1 to 248 bytes that does not begin with amq.", flag)
		}
	}
	if s.fit.Output != "" && s.fit.Output == s.fit.Queue {
		return usagef("--output names the queue that the service listens on. Give the one that it publishes to.")
	}
	return nil
}

// parseHeaders lets {businessId} follow :=, where the IDs are numbers.
func (s *serviceFlags) parseHeaders() (messaging.Content, error) {
	var texts, numbered []string
	for _, text := range s.headers {
		if name, isID := strings.CutSuffix(text, ":="+crashtest.BodyPlaceholder); isID && s.fit.IDs == crashtest.IntIDs {
			text, numbered = name+":=0", append(numbered, name)
		}
		texts = append(texts, text)
	}
	headers, err := queuetool.ParseHeaders("--header", texts)
	if err != nil {
		return messaging.Content{}, err
	}
	m, err := queuetool.Compose(nil, headers)
	if err == nil && (!m.Persistent || m.Priority != messaging.DefaultPriority) {
		err = usagef("A check sends persistent messages of the usual priority. Leave that --header out.")
	}
	for _, name := range numbered {
		m.Content = m.WithTypedHeader(name, crashtest.BodyPlaceholder, m.Types[name])
	}
	return m.Content, err
}

const workerLogMarker = "# The worker's output, as `lab check` saw it.\n"

func openWorkerLog(path string, force bool) (*outfile.Draft, error) {
	log, err := outfile.Target{Path: path, Mode: 0o600, IsEarlier: outfile.Marked(workerLogMarker), Force: force}.Create()
	if err == nil {
		_, err = log.Write([]byte(workerLogMarker))
	}
	return log, err
}
