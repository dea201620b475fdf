package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	bleve "github.com/blevesearch/bleve/v2/search"
	"github.com/blevesearch/bleve/v2/search/searcher"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/holdfast/holdfast/link"
)

// maxTerms is how many distinct words of a query count.
const maxTerms = 32

func terms(query string) []string {
	var terms []string
	for _, token := range (analyzer{query: true}).Analyze([]byte(link.Unescape(query))) {
		if term := string(token.Term); len(terms) < maxTerms && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return terms
}

func number(id index.IndexInternalID) int { return int(id.Value()) }

// Find returns the pages that have every word of the query, the best first. No character has a special meaning.
func (x *Index) Find(query string) (found []Key) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var err error
	defer x.contain(&err)
	if words := terms(query); x.view.reader != nil && len(words) > 0 {
		found, err = x.view.find(words)
	}
	return found
}

func (v view) find(words []string) ([]Key, error) {
	ctx := context.Background() // bleve takes only settings from it
	var each []bleve.Searcher
	for _, word := range words {
		s, err := searcher.NewTermSearcher(ctx, v.reader, word, wordsField, 1, bleve.SearcherOptions{})
		if err != nil {
			return nil, err
		}
		each = append(each, s)
	}
	all, err := searcher.NewConjunctionSearcher(ctx, v.reader, each, bleve.SearcherOptions{})
	if err != nil {
		return nil, err
	}
	defer all.Close()

	type hit struct {
		number int
		score  float64
	}
	var hits []hit
	state := &bleve.SearchContext{DocumentMatchPool: bleve.NewDocumentMatchPool(all.DocumentMatchPoolSize()+1, 0), IndexReader: v.reader}
	for {
		match, err := all.Next(state)
		if err != nil {
			return nil, err
		} else if match == nil {
			break
		}
		hits = append(hits, hit{number(match.IndexInternalID), match.Score})
		state.DocumentMatchPool.Put(match)
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), a.number-b.number) })
	keys := make([]Key, len(hits))
	for i, h := range hits {
		keys[i] = v.keys[h.number]
	}
	return keys, nil
}

// A Summary is what a list shows of a page. Match, if set, is a word of the query, with the text around it.
type Summary struct {
	Title                string
	Before, Match, After string
}

// Summaries describes pages, for a query that may be empty. A page that is not indexed has a zero Summary.
func (x *Index) Summaries(urls []link.URL, query string) (summaries []Summary) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var err error
	defer x.contain(&err)
	summaries, stem := make([]Summary, len(urls)), longestStem(query)
	numbers := x.view.numbersOf(urls)
	for i, u := range urls {
		n, ok := numbers[KeyOf(u)]
		if !ok {
			continue
		}
		var doc index.Document
		doc, err = x.view.document(n)
		if err != nil {
			break
		}
		doc.VisitFields(func(field index.Field) {
			if field.Name() == titleField {
				summaries[i].Title = string(field.Value())
			} else if field.Name() == openingField && stem != "" {
				summaries[i].excerpt(field.Value(), stem)
			}
		})
	}
	return summaries
}

// numbersOf returns those of the documents of a few pages.
func (v view) numbersOf(urls []link.URL) map[Key]int {
	// Nearly every other document is told apart by two bytes of its key.
	var likely [1 << 16]bool
	wanted, numbers := map[Key]bool{}, map[Key]int{}
	for _, u := range urls {
		key := KeyOf(u)
		wanted[key], likely[uint16(key)] = true, true
	}
	for n, key := range v.keys {
		if likely[uint16(key)] && wanted[key] {
			numbers[key] = n
		}
	}
	return numbers
}

func (v view) document(number int) (index.Document, error) {
	id, err := v.reader.ExternalID(index.NewIndexInternalID(nil, uint64(number)))
	if err != nil {
		return nil, err
	}
	return v.reader.Document(id)
}

// longestStem returns the start of the word that is likely to tell most, or "" for a query with none.
func longestStem(query string) (stem string) {
	runs := strings.FieldsFunc(Fold(query), func(r rune) bool { return !isUnspaced(r) })
	for _, term := range append(terms(query), runs...) {
		if len(term) > len(stem) {
			stem = term
		}
	}
	if len(stem) > 3 {
		return strings.TrimSuffix(stem, "i") // the stem of "story" is "stori"
	}
	return stem
}

func (s *Summary) excerpt(text []byte, stem string) {
	const before, after = 70, 110
	at := findWord(text, stem)
	if at == nil {
		return
	}
	from, to := max(at[0]-before, 0), min(at[1]+after, len(text))
	s.Before, s.Match, s.After = string(text[from:at[0]]), string(text[at[0]:at[1]]), string(text[at[1]:to])
	if from > 0 {
		s.Before = "…" + strings.ToValidUTF8(s.Before[strings.IndexByte(s.Before, ' ')+1:], "")
	}
	if to < len(text) {
		if end := strings.LastIndexByte(s.After, ' '); end > 0 {
			s.After = s.After[:end]
		}
		s.After = strings.ToValidUTF8(s.After, "") + "…"
	}
}
