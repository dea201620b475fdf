package stackexchange

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A savedPost is a question or an answer in a document. Its strings are HTML.
type savedPost struct {
	Title, Body string
	Tags        []string
	Score       int
	Accepted    bool   `json:"is_accepted"`
	Created     int64  `json:"creation_date"`
	License     string `json:"content_license"`
	Owner       struct {
		Name string `json:"display_name"`
	}
}

func (p savedPost) author() string { return html.UnescapeString(p.Owner.Name) }

func (p savedPost) date() time.Time {
	if p.Created == 0 {
		return time.Time{}
	}
	return time.Unix(p.Created, 0)
}

// Describe implements [sources.Describer]. The author and date are those of the post that was cited.
func (s *source) Describe(key link.URL, document []byte) (sources.Prose, bool) {
	var thread struct {
		Question savedPost
		Answers  []savedPost
	}
	if !sources.ReadDocument(s, key, document, &thread) || thread.Question.Title == "" && len(thread.Answers) == 0 {
		return sources.Prose{}, false
	}
	var body sources.Body
	question, cited := thread.Question, thread.Question
	if isAnswer(key) && len(thread.Answers) == 1 {
		cited = thread.Answers[0]
		body.Heading(sources.Byline("Question", question.author(), question.date()))
	}
	body.Markup(question.Body)
	body.Field("Tags", html.UnescapeString(strings.Join(question.Tags, ", ")))
	slices.SortStableFunc(thread.Answers, func(a, b savedPost) int { return cmp.Compare(b.Score, a.Score) })
	for _, answer := range thread.Answers {
		what := "Answer"
		if answer.Accepted {
			what = "Accepted answer"
		}
		body.Heading(fmt.Sprintf("%s (score %d)", sources.Byline(what, answer.author(), answer.date()), answer.Score))
		body.Markup(answer.Body)
	}
	return sources.Prose{Title: html.UnescapeString(question.Title), Author: cited.author(), Date: cited.date(),
		License: cited.License, HTML: body.String()}, true
}

func isAnswer(key link.URL) bool { return strings.HasPrefix(key.Path(), "/a/") }
