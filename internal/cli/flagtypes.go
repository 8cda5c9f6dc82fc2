package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// millis is a time given as milliseconds or as a duration.
type millis time.Duration

const longestTime = 366 * 24 * time.Hour

func millisVar(flags *pflag.FlagSet, into *time.Duration, name, usage string) {
	flags.Var((*millis)(into), name, usage)
}

func (m *millis) Set(text string) error {
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 || duration > longestTime {
		return errors.New("give milliseconds (10000) or a duration (10s), from 0 to a year")
	}
	*m = millis(duration)
	return nil
}

func (m *millis) String() string { return strconv.FormatInt(time.Duration(*m).Milliseconds(), 10) }

func (*millis) Type() string { return "time" }

// bounded is a whole number within limits.
type bounded struct {
	value       *int
	least, most int
}

const mostOrders = 10_000_000

func boundedVar(flags *pflag.FlagSet, into *int, name, usage string, least, most int) {
	flags.Var(bounded{into, least, most}, name, usage)
}

func (b bounded) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < b.least || n > b.most {
		return fmt.Errorf("give a whole number from %d to %d", b.least, b.most)
	}
	*b.value = n
	return nil
}

func (b bounded) String() string { return strconv.Itoa(*b.value) }

func (bounded) Type() string { return "N" }

// choice is one of a few words.
type choice[T ~string] struct {
	value   *T
	options []T
}

func choiceVar[T ~string](flags *pflag.FlagSet, into *T, name, usage string, options ...T) {
	flags.Var(choice[T]{into, options}, name, usage)
}

func (c choice[T]) Set(text string) error {
	word := T(strings.ToLower(text))
	if !slices.Contains(c.options, word) {
		return errors.New("choose " + strings.ReplaceAll(c.Type(), "|", ", "))
	}
	*c.value = word
	return nil
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string {
	words := make([]string, len(c.options))
	for i, option := range c.options {
		words[i] = string(option)
	}
	return strings.Join(words, "|")
}

// clash is flags that cannot be given together, with the reason.
type clash struct {
	flag   string
	others []string
	why    string
}

func refuseClashes(cmd *cobra.Command, clashes ...clash) error {
	on := func(name string) bool {
		flag := cmd.Flag(name)
		return flag != nil && flag.Changed && flag.Value.String() != "false"
	}
	for _, c := range clashes {
		if i := slices.IndexFunc(c.others, on); on(c.flag) && i >= 0 {
			return usagef("--%s contradicts --%s: %s. Drop one of them.", c.flag, c.others[i], c.why)
		}
	}
	return nil
}

// crashFlag adds --crash, which by itself means the first of the points. The command's Args must be set.
func crashFlag[T ~string](cmd *cobra.Command, into *T, usage string, points ...T) {
	choiceVar(cmd.Flags(), into, "crash", usage, points...)
	cmd.Flag("crash").NoOptDefVal = string(points[0])
	takesArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := takesArgs(cmd, args)
		if i := slices.IndexFunc(args, func(arg string) bool {
			return slices.Contains(points, T(arg))
		}); err != nil && i >= 0 {
			return usagef("--crash takes its value after an equals sign. Type --crash=%s.", args[i])
		}
		return err
	}
}

// choices is a flag that may be repeated, each time with one of a few words.
type choices struct {
	values  *[]string
	options []string
}

func choicesVar(flags *pflag.FlagSet, into *[]string, name, usage string, options ...string) {
	flags.Var(choices{into, options}, name, usage)
}

func (c choices) Set(text string) error {
	var chosen string
	err := choice[string]{&chosen, c.options}.Set(text)
	*c.values = append(*c.values, chosen)
	return err
}

func (c choices) String() string { return strings.Join(*c.values, ",") }

func (choices) Type() string { return "NAME" }
