//go:build full

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"acklab/internal/driver/artemis/launcher"
)

// jmsRequest is what testdata/JmsWitness.java reads.
type jmsRequest struct {
	Number    int    `json:"number"`
	Host      string `json:"host"`
	User      string `json:"user"`
	Password  string `json:"password"`
	Client    Client `json:"client"`
	Step      string `json:"step"`
	Name      string `json:"name"`
	Topic     bool   `json:"topic"`
	Operation string `json:"operation"`
	Body      string `json:"body"`
	First     int    `json:"first"`
	Count     int    `json:"count"`
}

// jmsProcess is the one JVM that serves every test and broker, since each takes seconds to start.
type jmsProcess struct {
	mu       sync.Mutex
	requests *json.Encoder
	answers  []chan string // by the request's number
	ended    chan struct{}
	log      string
}

var theJMSProcess = sync.OnceValues(func() (*jmsProcess, error) {
	artemis, _ := launcher.Installed()
	classes := filepath.Join(filepath.Dir(Binary), "classes")
	path := filepath.Join(artemis, "lib", "*") + string(os.PathListSeparator) + classes
	if out, err := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", path, "-d", classes,
		"testdata/JmsWitness.java", "testdata/JmsKinds.java").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	log, err := os.Create(filepath.Join(classes, "stderr"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	java := exec.Command("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", path, "JmsWitness")
	java.Stderr = log
	in, inErr := java.StdinPipe()
	out, outErr := java.StdoutPipe()
	if err := errors.Join(inErr, outErr, java.Start()); err != nil {
		return nil, err
	}
	AtExit(func() { _, _ = in.Close(), java.Wait() })
	process := &jmsProcess{requests: json.NewEncoder(in), ended: make(chan struct{}), log: log.Name()}
	go process.deliverAnswers(out)
	return process, nil
})

func (p *jmsProcess) deliverAnswers(out io.Reader) {
	defer close(p.ended)
	for lines := bufio.NewReader(out); ; {
		line, _ := lines.ReadString('\n')
		first, answer, _ := strings.Cut(line, " ")
		number, err := strconv.Atoi(first)
		if err != nil {
			return
		}
		p.mu.Lock()
		p.answers[number] <- answer
		p.mu.Unlock()
	}
}

func (p *jmsProcess) ask(ctx context.Context, request jmsRequest, result any) error {
	answered := make(chan string, 1)
	p.mu.Lock()
	request.Number, p.answers = len(p.answers), append(p.answers, answered)
	_ = p.requests.Encode(request) // It fails only if the process has ended.
	p.mu.Unlock()
	select {
	case answer := <-answered:
		if text, ok := strings.CutPrefix(answer, "ok "); ok {
			return json.Unmarshal([]byte(text), result)
		}
		return errors.New(answer)
	case <-p.ended:
		log, _ := os.ReadFile(p.log)
		return fmt.Errorf("it has ended: %s", log)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p Production) askJMS(request jmsRequest, result any) error {
	process, err := theJMSProcess()
	if err == nil {
		request.Host, request.User, request.Password = p.Admin.Host, p.Admin.User, p.Admin.Password
		err = process.ask(p.Ctx(), request, result)
	}
	if err != nil {
		return fmt.Errorf("the Java client, at %s %s %s: %w", request.Step, request.Name, request.Operation, err)
	}
	return nil
}
