package main

import (
	"github.com/coreos/go-systemd/v22/journal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// newLogger writes lines for a person. The journal keeps times itself, and reads each line's priority from its start.
func newLogger(t *terminal, level zap.AtomicLevel) *zap.Logger {
	encoding := zap.NewDevelopmentEncoderConfig()
	if t.journal {
		encoding.TimeKey, encoding.ConsoleSeparator = "", " "
		encoding.EncodeLevel = func(l zapcore.Level, out zapcore.PrimitiveArrayEncoder) {
			out.AppendString(priority(l) + l.CapitalString())
		}
	}
	return zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.AddSync(t), level))
}

// priority is the prefix of sd-daemon(3).
func priority(l zapcore.Level) string {
	switch l {
	case zap.DebugLevel:
		return "<7>"
	case zap.InfoLevel:
		return "<6>"
	case zap.WarnLevel:
		return "<4>"
	}
	return "<3>"
}

func stderrIsJournal() bool {
	is, _ := journal.StderrIsJournalStream() // A bad JOURNAL_STREAM names no stream.
	return is
}
