package main

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/teach/course"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
	"acklab/worksheets"
)

// measureGrade grades a class, and one ten times as large, with marks, a roster, the CSV, the page and feedback.
func measureGrade(ctx context.Context, r *rig) ([]row, error) {
	box, err := sandbox.New(r.binary)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	model, err := r.modelHandIn(ctx, box)
	if err != nil {
		return nil, err
	}
	manifest, _ := fs.ReadFile(worksheets.Files, course.ManifestFile) // It is embedded.
	manifest = append(manifest, "\n[marks]\nsteps = 20\nquiz = 10\nreflect = 10\nexercise = 60\n"...)
	if err := os.WriteFile(box.Home.Path(course.ManifestFile), manifest, 0o600); err != nil {
		return nil, err
	}
	var rows []row
	goal := atMost(5)
	for _, students := range []int{r.handIns, 10 * r.handIns} {
		folder := box.Home.Path(fmt.Sprint("class-", students))
		if err := writeClass(model, folder, students); err != nil {
			return nil, err
		}
		var wall, cpu, peak series
		for range r.samples {
			c, err := meter(ctx, box, []string{
				r.binary, "grade", folder, "--roster", folder + ".txt", "--csv", folder + ".csv", "--html", folder + ".html",
				"--course", string(box.Home), "--feedback", folder + "-feedback",
			})
			if err != nil {
				return nil, err
			}
			wall, cpu, peak = append(wall, c.wall.Seconds()), append(cpu, c.cpu.Seconds()), append(peak, float64(c.peakKiB)/1024)
		}
		if marks, err := os.ReadFile(folder + ".csv"); err != nil || bytes.Count(marks, []byte(",graded,")) != students {
			return nil, errors.Join(errors.New("not every student was graded"), err)
		}
		name := "`grade` of " + grouped(students) + " hand-ins, with feedback"
		rows = append(rows, row{name: name, unit: "s", machine: wall, target: goal},
			row{name: name + ", CPU time", unit: "s", machine: cpu},
			row{name: name + ", peak memory", unit: "MiB", machine: peak})
		goal = atMost(12 * wall.median())
	}
	return rows, nil
}

func atMost(limit float64) target {
	t := builtinAtMost(limit)
	t.text = "≤ " + number(limit)
	return t
}

// modelHandIn does every station for real, each in a home of its own, and hands their records and evidence in as one
// student's.
func (r *rig) modelHandIn(ctx context.Context, box *sandbox.Sandbox) (*zip.Reader, error) {
	c, err := course.Builtin()
	if err != nil {
		return nil, err
	}
	records := make([][]byte, len(c.Stations))
	var stations errgroup.Group
	for i, sheet := range c.Stations {
		if !slices.Contains(sheet.Needs, worksheet.Artemis) || slices.Contains(r.engines, artemis) {
			stations.Go(func() (err error) {
				records[i], err = r.doStation(ctx, sheet, box.Home.Path("namespaces"))
				return err
			})
		}
	}
	if err := stations.Wait(); err != nil {
		return nil, err
	}
	if err := os.WriteFile(box.Home.Path(record.FileName), slices.Concat(records...), 0o600); err != nil {
		return nil, err
	}
	file := box.Home.Path("model.zip")
	if result, err := box.Run(ctx, sandbox.Command{Args: []string{"handin", "--out", file}}); err != nil ||
		result.Err() != nil {
		return nil, errors.Join(err, result.Err())
	}
	graded, err := box.Run(ctx, sandbox.Command{Args: []string{"grade", file}})
	if err != nil {
		return nil, err
	}
	done, steps := 0, 0
	for _, e := range graded.Named(event.NameOf(event.Grade{})) {
		done, steps = done+event.As[event.Grade](e).Done, steps+event.As[event.Grade](e).Steps
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "each hand-in is %d KiB, with %d of %d steps done\n", len(content)>>10, done, steps)
	return zip.NewReader(bytes.NewReader(content), int64(len(content)))
}

// doStation returns the record of a station's steps and answers, and copies its evidence into namespaces.
func (r *rig) doStation(ctx context.Context, sheet *worksheet.Sheet, namespaces string) ([]byte, error) {
	engine := builtin
	if slices.Contains(sheet.Needs, worksheet.Artemis) {
		engine = artemis
	}
	box, err := sandbox.New(r.binary, "LAB_ENGINE="+engine)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	var answers []record.Entry
	answer := func(kind record.Kind, q worksheet.Question) {
		if len(q.Options) > 0 {
			answers = append(answers,
				record.Entry{Answer: &record.Answer{Station: sheet.Name, Kind: kind, Question: q.Text, Text: q.Options[0].Text}})
		}
	}
	for _, p := range sheet.Predictions() {
		answer(record.Prediction, p.Question)
	}
	for _, q := range sheet.Questions() {
		answer(record.Quiz, q)
	}
	for _, prompt := range sheet.Reflections() {
		written := strings.Repeat("The order came back under the same ID. ", 8)
		answers = append(answers,
			record.Entry{Answer: &record.Answer{Station: sheet.Name, Kind: record.Note, Question: prompt, Text: written}})
	}
	err = errors.Join(record.Start(box.Home, record.Student{Name: "model"}, nil), record.Add(box.Home, answers...),
		box.StartBroker(ctx))
	for _, step := range sheet.Steps() {
		for _, command := range step.Commands {
			switch {
			case err != nil || command.Wait:
			case command.Is("broker", "start"):
				_ = box.StartBroker(ctx) // In setup it runs already.
			default:
				_, err = box.Run(ctx,
					sandbox.Command{Args: command.Args, Dir: string(box.Home), Env: []string{"LAB_ROOT=" + workingFolder()}})
			}
		}
	}
	if err != nil {
		return nil, err
	}
	logs, _ := filepath.Glob(box.Home.Path("namespaces", "*", "evidence"))
	for _, folder := range logs {
		if err := os.CopyFS(filepath.Join(namespaces, filepath.Base(filepath.Dir(folder)), "evidence"),
			os.DirFS(folder)); err != nil {
			return nil, err
		}
	}
	return record.Bytes(box.Home)
}

func workingFolder() string {
	folder, _ := os.Getwd() // Without it, a command that needs the lab root says so.
	return folder
}

// writeClass copies the model under many names, and lists them in a roster beside the folder.
func writeClass(model *zip.Reader, folder string, students int) error {
	work, err := fs.ReadFile(model, record.FileName)
	if err = errors.Join(err, os.Mkdir(folder, 0o700)); err != nil {
		return err
	}
	roster := []byte("Name,Username\n")
	for i := range students {
		student := record.Student{Format: record.Format, Name: fmt.Sprint("Student ", i), ID: fmt.Sprint("s", i)}
		roster = fmt.Appendf(roster, "%s,%s\n", student.Name, student.ID)
		line, _ := json.Marshal(record.Entry{At: time.Now(), Student: &student})
		content, err := withRecord(model, slices.Concat(line, []byte("\n"), work, line))
		if err = errors.Join(err, os.WriteFile(filepath.Join(folder, student.ID+".zip"), content, 0o600)); err != nil {
			return err
		}
	}
	return os.WriteFile(folder+".txt", roster, 0o600)
}

func withRecord(model *zip.Reader, lines []byte) ([]byte, error) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	member, err := archive.Create(record.FileName)
	if err == nil {
		_, err = member.Write(lines)
	}
	for _, file := range model.File {
		if err == nil && file.Name != record.FileName {
			err = archive.Copy(file)
		}
	}
	err = errors.Join(err, archive.Close())
	return content.Bytes(), err
}
