package crawl

import (
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/link"
)

// A Scope says how far links are followed: under each seed's folder on its host, and within these bounds.
type Scope struct {
	Seeds []string
	// Depth is the most links between a seed and a page; negative for no bound.
	Depth int
	// MaxPages is the most pages in all; zero for no bound.
	MaxPages int
	// Include, if set, picks the pages to follow besides the seeds.
	Include func(url string) bool
	// FollowTraps goes on where addresses seem to have no end.
	FollowTraps bool
	// Label tells crawls of the same seeds apart that should not resume each other, as for another Include.
	Label string
}

// siteOf returns u's host with its port, on either scheme and with or without "www.".
func siteOf(u link.URL) string { return link.PaceKey(u.Authority()) }

// A site is the part of one host that is in scope.
type site struct {
	seeds []link.URL
	// survey settles the seeds' folders. It is the work of the site's first task, so that no other site waits for it.
	survey   sync.Once
	surveyed bool
	folders  []string
}

// sites holds the sites of a scope. It is safe for concurrent use.
type sites struct {
	mu     sync.RWMutex
	byName map[string]*site
}

// of returns the site that u is on, or nil if that is not in scope.
func (s *sites) of(u link.URL) *site {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byName[siteOf(u)]
}

// edit changes the site that u is on, which it puts in scope.
func (s *sites) edit(u link.URL, change func(*site)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := siteOf(u)
	if s.byName[name] == nil {
		s.byName[name] = new(site)
	}
	change(s.byName[name])
}

// covers reports whether u is in a folder that is followed. Until its site is
// surveyed, the seeds' own folders stand in for those.
func (s *sites) covers(u link.URL) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	on, path := s.byName[siteOf(u)], u.RequestURI()
	if on == nil {
		return false
	}
	if !on.surveyed && slices.ContainsFunc(on.seeds, func(seed link.URL) bool { return strings.HasPrefix(path, seed.Folder()) }) {
		return true
	}
	return slices.ContainsFunc(on.folders, func(folder string) bool { return strings.HasPrefix(path, folder) })
}

// foldersOf returns the folders that are followed for a seed which leads to final.
// It takes "/docs" for the folder "/docs/" if the server does, and follows a folder
// that has moved on its host. Whether it follows one to another host is for the caller to say.
func foldersOf(seed, final link.URL, acrossHosts bool) (folders []link.URL, outside bool) {
	path, folder := seed.Path(), seed.Folder()
	if path != folder && strings.HasPrefix(final.Path(), path+"/") {
		folder = path + "/"
	}
	folders = []link.URL{link.URL(seed.Origin() + folder)}
	switch sameSite := siteOf(final) == siteOf(seed); {
	case sameSite && strings.HasPrefix(final.Path(), folder):
		return folders, false
	case sameSite && !strings.HasPrefix(folder, final.Folder()), !sameSite && acrossHosts:
		return append(folders, link.URL(final.Origin()+final.Folder())), false
	}
	return folders, true
}
