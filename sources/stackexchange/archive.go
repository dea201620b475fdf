package stackexchange

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/sources"
)

// withBody asks for the text, in an order that holds still between pages.
const withBody = "&filter=withbody&sort=creation&order=asc"

// questionsPerCall keeps the answers of even the busiest questions within maxPages.
const questionsPerCall = 25

// An archive holds the text of one batch's posts, by id.
type archive struct {
	questions, answers map[int64]post
	// threads has the answers of each question whose answers all came.
	threads map[int64][]post
}

// archive fetches posts, given the post_type of each. A failed request shows
// later as a partial document, so it does not stop the others.
func (c client) archive(ctx context.Context, kinds map[int64]string) *archive {
	a := &archive{map[int64]post{}, map[int64]post{}, map[int64][]post{}}
	ids := map[string][]int64{}
	for id, kind := range kinds {
		ids[kind] = append(ids[kind], id)
	}
	slices.Sort(ids["question"])
	for chunk := range slices.Chunk(ids["question"], questionsPerCall) {
		answers, err := c.list(ctx, "questions/%s/answers", chunk, withBody)
		if err != nil {
			continue
		}
		for _, id := range chunk {
			a.threads[id] = []post{}
		}
		for _, answer := range answers {
			a.threads[answer.Fields.Question] = append(a.threads[answer.Fields.Question], answer)
		}
	}
	answers, _ := c.list(ctx, "answers/%s", ids["answer"], withBody)
	for _, answer := range answers {
		a.answers[answer.Fields.Answer] = answer
		if id := answer.Fields.Question; id != 0 {
			ids["question"] = append(ids["question"], id)
		}
	}
	questions, _ := c.list(ctx, "questions/%s", ids["question"], withBody)
	for _, question := range questions {
		a.questions[question.Fields.Question] = question
	}
	return a
}

// document returns a question with all its answers, or one answer with its question.
func (a *archive) document(id int64) (document []byte, partial bool) {
	answers, whole := a.threads[id]
	if answer, ok := a.answers[id]; ok {
		id, answers, whole = answer.Fields.Question, []post{answer}, true
	}
	question, ok := a.questions[id]
	return sources.Document(struct {
		Question post   `json:"question"`
		Answers  []post `json:"answers"`
	}{question, answers}, "view_count", "reputation", "accept_rate"), !whole || !ok
}
