package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/job/monitor"
	"github.com/holdfast/holdfast/internal/ui/config"
	"github.com/holdfast/holdfast/link"
)

// notifyTime bounds the telling of a run, which may come after its deadline or a signal.
const notifyTime = 30 * time.Second

// unattended names the commands that cron runs, and that so can tell how they went.
var unattended = []string{"check", "archive", "crawl", "hn", "verify", "prune", "backup"}

// monitoring is the flags of such a command, and what there is to tell.
type monitoring struct {
	metrics string
	hook    link.Ref
	run     monitor.Run
}

func (m *monitoring) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&m.metrics, "metrics", "", "write the run's counts and time to this `file`, for Prometheus' textfile collector")
	cmd.Flags().Var(&parsed{"", "URL", func(text string) (err error) {
		m.hook, err = link.Parse(text)
		return err
	}}, "notify", "post a summary to this web hook if something died, drifted or failed")
}

func (m *monitoring) isOn() bool { return m.metrics != "" || m.hook.URL != "" }

// watch returns a report that also counts each result for the monitors.
func (m *monitoring) watch(report crawl.Report) crawl.Report {
	if !m.isOn() {
		return report
	}
	return func(result link.Result) error {
		m.run.Add(result)
		return report(result)
	}
}

// tell passes on how a command ended: with an exit status, and the error behind that.
func (a *app) tell(cmd *cobra.Command, status int, cause error) error {
	m := &a.monitoring
	if !m.isOn() {
		return nil
	}
	run := &m.run
	run.Command, run.Started, run.Ended, run.ExitStatus = cmd.Name(), a.started, time.Now(), status
	// Links speak for themselves. The findings of a command that reports on none are damage, or something that it missed.
	if status > exitFindings || status == exitFindings && !run.HasLinks() {
		run.Failure = failureOf(status, cause)
	}
	var metricsErr, notifyErr error
	if m.metrics != "" {
		if err := run.WriteMetrics(m.metrics); err != nil {
			metricsErr = fmt.Errorf("write %s: %w", m.metrics, err)
		}
	}
	if m.hook.URL != "" && run.IsNews() {
		if err := a.notify(cmd); err != nil {
			notifyErr = fmt.Errorf("notify %s: %w", m.hook.URL.Host(), err) // the rest of a hook's address is a secret
		}
	}
	return errors.Join(metricsErr, notifyErr)
}

// failureOf words a failure for a third party, which is told no address: an error may quote a private one.
func failureOf(status int, cause error) string {
	text := fmt.Sprintf("exit status %d", status)
	if next := hint(cause); next != "" {
		text += "; " + next
	}
	return text
}

func (a *app) notify(cmd *cobra.Command) (err error) {
	opts := crawl.Defaults()
	opts.Version, opts.Network = currentVersion(), a.network
	proxy, _ := cmd.Flags().GetString("proxy")
	opts.Proxy, err = config.Proxy(proxy)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), notifyTime)
	defer cancel()
	return a.monitoring.run.Notify(ctx, a.monitoring.hook, opts)
}
