package prune

import (
	"context"
	"errors"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

// ErrDamage is returned, with the plan, for a store whose damage the job may not give up.
var ErrDamage = errors.New("the store has damage")

// A Job is one prune. The zero value only packs small files.
type Job struct {
	Policy Policy
	// Exclude, if set, matches the URLs to take down.
	Exclude     func(url string) bool
	DropDamaged bool
}

// Plan returns what [Job.Run] would do.
func (j Job) Plan(ctx context.Context, store *storage.Reader) (*storage.PrunePlan, error) {
	opts, err := j.options(ctx, store, func(*retention) {})
	if err != nil {
		return nil, err
	}
	return j.plan(ctx, store, opts)
}

// Run prunes a store and closes it. Nobody may write to it meanwhile.
func (j Job) Run(ctx context.Context, store *storage.Store) (*storage.PrunePlan, error) {
	if err := store.Sync(); err != nil {
		return nil, err
	}
	opts, err := j.options(ctx, store.Reader, func(r *retention) { r.remember(store) })
	if err != nil {
		return nil, err
	}
	return store.Prune(ctx, func(r *storage.Reader) (*storage.PrunePlan, error) { return j.plan(ctx, r, opts) })
}

func (j Job) options(ctx context.Context, store *storage.Reader, applied func(*retention)) (storage.PruneOptions, error) {
	var opts storage.PruneOptions
	if j.Exclude != nil {
		exposed, err := recorded.ExposedWithout(ctx, store, scratch.In(store.Dir()), j.Exclude)
		if err != nil {
			return opts, err
		}
		opts.Exclude = func(url string) bool { return j.Exclude(url) || exposed[link.URL(url)] }
	}
	if j.Policy == (Policy{}) {
		return opts, nil
	}
	r, err := j.Policy.apply(ctx, saved.Pages{Store: store})
	if err != nil {
		return opts, err
	}
	applied(r)
	opts.Retention = r
	return opts, nil
}

func (j Job) plan(ctx context.Context, store *storage.Reader, opts storage.PruneOptions) (*storage.PrunePlan, error) {
	plan, err := store.PlanPrune(ctx, opts)
	if err == nil && len(plan.Damage) > 0 && !j.DropDamaged {
		return plan, ErrDamage
	}
	return plan, err
}
