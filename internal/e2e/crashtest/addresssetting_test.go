package crashtest_test

import (
	"os"
	"path/filepath"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestAnAddressSettingIsJudgedAsArtemisWouldReadIt(t *testing.T) {
	t.Parallel()
	const command = "check redelivery-delay --lang java --seed 1"
	shipped := e2e.InNewHome(t, "builtin").With("LAB_ROOT=" + e2e.Root)
	shipped.Exec(command).Explains("3 attempts are all spent")
	if passed := shipped.OK(command + " --solution"); len(passed.Named("PASS")) != 10 {
		t.Error(passed)
	}
	const (
		five  = "<max-delivery-attempts>5</max-delivery-attempts>"
		grows = "<redelivery-delay>200</redelivery-delay><redelivery-delay-multiplier>3</redelivery-delay-multiplier>"
	)
	for settings, complaint := range map[string]string{
		five + "<redelivery-delay-multiplier>4.0</redelivery-delay-multiplier><redelivery-delay> 150 </redelivery-delay>" +
			"<redelivery-collision-avoidance-factor>0.0</redelivery-collision-avoidance-factor>" +
			"<dead-letter-address>DLQ</dead-letter-address>": "",
		"<redelivery-collision-avoidance-factor>0.5</redelivery-collision-avoidance-factor>": "makes each wait random",

		grows: "more than 5 attempts",
		"<max-delivery-attempts>4</max-delivery-attempts>" + grows:           "Keep an attempt spare",
		five + "<redelivery-delay>600</redelivery-delay>":                    "The first retry comes after 600ms",
		five + grows + "<max-redelivery-delay>9000</max-redelivery-delay>":   "The last wait is 5.4s",
		five + grows + "<redelivery-multiplier>3</redelivery-multiplier>":    "<redelivery-multiplier> is not judged",
		five + grows + "<max-redelivery-delay>1.2s</max-redelivery-delay>":   "Write a bare number",
		five + grows + "<!-- <max-redelivery-delay>1</max-redelivery-delay>": "XML syntax error",
	} {
		t.Run(complaint, func(t *testing.T) {
			l := e2e.InEmptyFolder(t).With("LAB_ROOT=")
			project := filepath.Join(l.Dir, "exercises", "java", "redelivery-delay")
			e2e.Must(t, os.MkdirAll(project, 0o700))
			file := `<address-settings><address-setting match="#">` + settings + "</address-setting></address-settings>"
			e2e.Must(t, os.WriteFile(filepath.Join(project, "address-setting.xml"), []byte(file), 0o600))
			if seen := l.Exec(command); complaint == "" {
				seen.Is(exit.OK)
			} else {
				seen.Explains(complaint)
			}
		})
	}
}
