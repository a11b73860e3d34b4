package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"
)

// outputFormat is the -o flag.
type outputFormat string

func (f *outputFormat) register(flags *pflag.FlagSet) { flags.VarP(f, "output", "o", "text or json") }

func (f *outputFormat) String() string { return string(*f) }

func (f *outputFormat) Type() string { return "format" }

// Set also takes "table", since TOOLQUAY_OUTPUT is shared with the commands that print tables.
func (f *outputFormat) Set(value string) error {
	if value != "text" && value != "table" && value != "json" {
		return errors.New("it must be text or json")
	}
	*f = outputFormat(value)
	return nil
}

func (f *outputFormat) print(out io.Writer, value any, text string) error {
	if *f == "json" {
		return json.NewEncoder(out).Encode(value)
	}
	_, err := fmt.Fprintln(out, text)
	return err
}
