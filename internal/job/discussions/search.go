package discussions

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/job/dataset"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/sources/hackernews"
)

const (
	// manyLinks is how many links to a site are worth a request for all of its stories.
	manyLinks = 3
	// maxRequests bounds one article's search. The words of "github.com/golang" are in many thousands of addresses.
	maxRequests = 5
	// reportTime is what one result takes to be looked up and written.
	reportTime = 100 * time.Microsecond
	// sitesAtOnce keeps Algolia's connections busy, and namesAtOnce the resolver.
	sitesAtOnce, namesAtOnce = 4, 32
)

// A searcher finds and stores the stories of articles.
type searcher struct {
	*Job
	client *hackernews.Client

	mu sync.Mutex
	// failed counts the articles that got no answer, and failure is the first cause.
	failed  int
	failure error
}

// search settles the waiting links, as far as Algolia answers.
func (j *Job) search(ctx context.Context) error {
	// The waiting results have yet to be reported within the deadline.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-time.Until(deadline)/10-time.Duration(len(j.waiting))*reportTime))
		defer cancel()
	}
	s := &searcher{Job: j, client: hackernews.NewClient(j.Engine.Fetcher(hackernews.New().Info()))}
	articles, err := s.publicArticles(ctx)
	if err != nil {
		return err
	}
	sites := map[hackernews.Article][]hackernews.Article{}
	for _, article := range articles {
		sites[article.Site()] = append(sites[article.Site()], article)
	}
	var group errgroup.Group
	group.SetLimit(sitesAtOnce)
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		group.Go(func() error { return s.searchSite(ctx, sites[site]) })
	}
	err = group.Wait()
	if s.failed > 0 {
		j.miss(s.failed, s.failure)
	}
	return cmp.Or(err, j.Store.Sync())
}

// publicArticles returns the distinct articles that are due, and that Algolia may be told of.
func (s *searcher) publicArticles(ctx context.Context) ([]hackernews.Article, error) {
	var articles []hackernews.Article
	var group errgroup.Group
	group.SetLimit(namesAtOnce)
	for _, result := range s.waiting {
		group.Go(func() error {
			due, err := s.due(result)
			var public []hackernews.Article
			for _, address := range due {
				if s.Guard.Check(ctx, hackernews.SearchHost, address.URL, result) != nil {
					break
				}
				public = append(public, hackernews.ArticleOf(address))
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			articles = append(articles, public...)
			if len(public) == 0 && ctx.Err() != nil {
				s.failed, s.failure = s.failed+1, ctx.Err()
			} else if len(public) == 0 {
				s.summary.Withheld++
			}
			return err
		})
	}
	err := group.Wait()
	slices.Sort(articles)
	return slices.Compact(articles), err
}

// searchSite takes the sorted articles of one site together, unless the site has far more stories than that.
func (s *searcher) searchSite(ctx context.Context, articles []hackernews.Article) error {
	if len(articles) >= manyLinks {
		stories, err := s.client.Stories(ctx, articles[0].Site().Queries()[0], len(articles)/manyLinks, func(a hackernews.Article) bool {
			_, wanted := slices.BinarySearch(articles, a)
			return wanted
		})
		if !errors.Is(err, hackernews.ErrCrowded) {
			return s.settle(ctx, articles, stories, err)
		}
	}
	for _, article := range articles {
		stories, err := s.searchArticle(ctx, article)
		if err := s.settle(ctx, []hackernews.Article{article}, stories, err); err != nil {
			return err
		}
	}
	return nil
}

// searchArticle makes do with the newest and the best of the hits, where they are too many to read.
func (s *searcher) searchArticle(ctx context.Context, article hackernews.Article) (stories []hackernews.Hit, _ error) {
	for _, q := range article.Queries() {
		found, err := s.client.Stories(ctx, q, maxRequests, func(a hackernews.Article) bool { return a == article })
		stories = append(stories, found...)
		if errors.Is(err, hackernews.ErrCrowded) {
			q.Best = true
			found, err = s.client.Search(ctx, q)
			stories = append(stories, found...)
		}
		if err != nil {
			return nil, err
		}
	}
	return stories, nil
}

// settle stores the outcome of a search for some articles. Its error is the store's.
func (s *searcher) settle(ctx context.Context, articles []hackernews.Article, hits []hackernews.Hit, failure error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure != nil {
		s.failed, s.failure = s.failed+len(articles), cmp.Or(s.failure, failure)
		return nil
	}
	byArticle := map[hackernews.Article][]hackernews.Hit{}
	for _, hit := range hits {
		byArticle[hit.Article()] = append(byArticle[hit.Article()], hit)
	}
	now := time.Now()
	for _, article := range articles {
		hits := byArticle[article]
		for _, hit := range hits {
			s.stories[hit.ID] = hit
		}
		// Most links were never posted, and that is not worth a record a week.
		before, _ := s.pages().StoriesAbout(article)
		if len(hits)+len(before) > 0 {
			document := hackernews.NewAbout(article, hits).Document()
			if err := dataset.KeepDocument(ctx, s.Store, article.SearchURL(), document, now, storage.Good); err != nil {
				return err
			}
		}
		searched.Put(s.Store, string(article.SearchURL()), now)
	}
	return nil
}
