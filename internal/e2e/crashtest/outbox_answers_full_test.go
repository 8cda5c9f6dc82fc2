//go:build full

package crashtest_test

import (
	"acklab/internal/crashtest"
	"acklab/internal/teach/check"
)

func init() {
	const (
		read     = "rows, _ := outbox.Waiting()\n"
		each     = read + "for _, row := range rows {\n"
		sent     = "if err := outbox.Send(row); err != nil { return err }\n"
		marked   = "_ = outbox.MarkSent(row)\n"
		finished = "}\nreturn nil"
	)
	ignoresErrors := func(ofRows string) string {
		return read + "for i, row := range rows {\n" +
			"if err := outbox.Send(row); err != nil && !(" + ofRows + ") { return err }\n" + marked + finished
	}
	answers["outbox/relay.go"] = []answer{
		{each + "if outbox.Send(row) == nil { " + marked + "}" + finished, "", ""},
		{read + "var gone []kit.Row\nfor _, row := range rows { if outbox.Send(row) != nil { break }; " +
			"gone = append(gone, row) }\n" +
			"for _, row := range gone { " + marked + finished, "", ""},
		{each + "for range 3 { if outbox.Send(row) == nil { " + marked + "break } }" + finished, "", ""},
		{"for {\n" + read + "if len(rows) == 0 { return nil }\nrow := rows[len(rows)-1]\n" + sent + marked + "}", "", ""},
		{read + "done := make(chan bool)\n" +
			"for _, row := range rows { go func() { if outbox.Send(row) == nil { " + marked + "}; done <- true }() }\n" +
			"for range rows { <-done" + finished, "", ""},
		{"return nil", crashtest.Stuck, "still waits in the outbox"},
		{each + marked + finished, check.Unannounced, "nothing sent it"},
		{each + sent + finished, crashtest.Stuck, "never marked"},
		{each + marked + sent + finished, check.Unannounced, "the relay died in between"},
		{each + "_ = outbox.Send(row)\n" + marked + finished, check.Unannounced, "its send failed"},
		{each + "defer outbox.MarkSent(row)\n" + sent + finished, check.Unannounced, "its send failed"},
		{
			each + "for range 5 { if outbox.Send(row) == nil { break } }\n" + marked + finished, check.Unannounced,
			"its send failed",
		},
		{read + "var err error\nfor _, row := range rows { err = outbox.Send(row) }\nif err != nil { return err }\n" +
			"for _, row := range rows { " + marked + finished,
			check.Unannounced, "its send failed"},
		{read + "for i, row := range rows {\nif err := outbox.Send(row); err != nil && i == 0 { return err }\n" + marked +
			finished,
			check.Unannounced, "its send failed"},
		{read + "for i, row := range rows {\nif err := outbox.Send(row); " +
			"err != nil && i < len(rows)-1 { return err }\n" + marked + finished,
			check.Unannounced, "its send failed"},
		{each + sent + "}\nfor _, row := range rows { " + marked + finished, crashtest.Doubled, "also before you give up"},
		{ignoresErrors("i >= 6"), check.Unannounced, "its send failed"},
		{ignoresErrors("i == 9"), check.Unannounced, "its send failed"},
		{ignoresErrors("i >= 100"), check.Unannounced, "its send failed"},
		{read + "for _, row := range rows[:min(len(rows), 100)] {\n" + sent + marked + finished,
			crashtest.Stuck, "still waits"},
		{each + sent + marked + sent + finished, crashtest.Doubled, "which no crash explains"},
		{each + sent + marked + "break" + finished, crashtest.Stuck, "order-2 still waits"},
		{each + "for outbox.Send(row) != nil {}\n" + marked + finished, crashtest.Stuck, "never finishes"},
		{
			each + sent + marked + "}\n_ = outbox.Send(kit.Row{BusinessID: \"made-up\"})\nreturn nil", crashtest.Altered,
			"which nobody placed",
		},
		{each + sent + marked + "}\nreturn kit.ErrDeclined", crashtest.Stuck, "although nothing had failed"},
		{read + "return outbox.Send(rows[len(rows)])", crashtest.Stuck, "panicked at exercises/outbox/"},
	}
}

const endsTheRun = "the database's error ends the run even if the relay ignores it"
