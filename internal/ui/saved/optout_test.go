package saved

import (
	"slices"
	"testing"
)

var optOutTags = map[string][]OptOut{
	`<META NAME=Robots CONTENT="NoIndex,NoArchive noai">`:                      {NoArchive, NoAI},
	`<meta http-equiv="X-Robots-Tag" content="max-snippet: 0, noai">`:          {NoAI},
	`<meta name=robots content="otherbot: noai, holdfast: noarchive">`:         {NoArchive},
	`<meta name=tdm-reservation content=1><meta name=otherbot content=noai>`:   {TDMReservation},
	`<meta http-equiv=content-signal content="search=yes, ai-train=no">`:       {NoTraining},
	`<meta name=tdm-reservation content=0><!--<meta name=robots content=noai>`: nil,
}

func TestOptOutsInTags(t *testing.T) {
	for page, want := range optOutTags {
		if got := optOutsInTags([]byte(page)); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", page, got, want)
		}
	}
}

func FuzzOptOutsInTags(f *testing.F) {
	for page := range optOutTags {
		f.Add(page)
	}
	f.Fuzz(func(t *testing.T, page string) {
		for _, found := range optOutsInTags([]byte(page)) {
			if !slices.Contains([]OptOut{NoArchive, NoAI, TDMReservation, NoTraining}, found) {
				t.Errorf("an unknown opt-out, %q", found)
			}
		}
	})
}
