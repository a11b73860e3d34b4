package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"
)

// outputFlag is -o, for a command that prints either JSON or something for people.
type outputFlag struct {
	json bool
	// plain is the name of the other format.
	plain string
}

func (f *outputFlag) register(flags *pflag.FlagSet, plain string) {
	f.plain = plain
	flags.VarP(f, "output", "o", plain+" or json")
}

func (f *outputFlag) Type() string { return "string" }

func (f *outputFlag) String() string {
	if f.json {
		return "json"
	}
	return f.plain
}

// Set always takes "text" and "table", since TOOLQUAY_OUTPUT is shared with the other commands.
func (f *outputFlag) Set(value string) error {
	switch value {
	case "json", f.plain, "text", "table":
		f.json = value == "json"
		return nil
	default:
		return errors.New("it must be " + f.plain + " or json")
	}
}

func (f *outputFlag) print(out io.Writer, value any, text string) error {
	if f.json {
		return json.NewEncoder(out).Encode(value)
	}
	_, err := fmt.Fprintln(out, text)
	return err
}
