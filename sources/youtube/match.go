package youtube

import (
	"net/url"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const site = "https://www.youtube.com/"

// A kind is what a link names. It is the start of its key's path, and its group.
type kind string

const (
	video    kind = "watch?v="
	playlist kind = "playlist?list="
	channel  kind = "channel/"
	handle   kind = "@"
	user     kind = "user/"
)

// An item is a link, taken apart. The zero value is a link that only its page can answer for.
type item struct {
	kind kind
	id   string
}

func (it item) key() link.URL { return link.URL(site + string(it.kind) + url.PathEscape(it.id)) }

// tabs are the pages that every channel has.
var tabs = strings.Fields("about channels community courses featured live playlists podcasts posts releases search shorts streams videos")

func parse(u link.URL) item {
	switch sources.Site(u) {
	case "youtu.be":
		return videoNamed(u.Path()[1:])
	case "youtube.com", "m.youtube.com", "music.youtube.com", "youtube-nocookie.com":
	default:
		return item{}
	}
	path := sources.Segments(u)
	switch whole, query := strings.Join(path, "/"), u.Query(); {
	case whole == "watch" && query.Has("v"):
		return videoNamed(query.Get("v"))
	case whole == "playlist" || whole == "watch" || whole == "embed/videoseries":
		return playlistNamed(query.Get("list"))
	case whole == "embed/live_stream":
		return item{}
	case len(path) == 2 && slices.Contains([]string{"embed", "shorts", "live", "v", "watch"}, path[0]):
		return videoNamed(path[1])
	}
	return channelAt(path)
}

// leadingID returns the characters that an id can have, up to the first that it cannot.
func leadingID(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool { return r != '-' && !sources.IsWord(string(r)) })
	if end < 0 {
		return text
	}
	return text[:end]
}

// videoNamed reads eleven characters and ignores what follows them, as the site does.
func videoNamed(text string) item {
	id := leadingID(text)
	if id == "" {
		return item{}
	}
	return item{video, id[:min(len(id), 11)]}
}

// maxID is far more than any id or name has, and keeps a batch's URL short.
const maxID = 100

// playlistNamed takes the lists that are the same for everyone: people's own,
// uploads and albums. Mixes, Watch Later and the like are made for each viewer.
func playlistNamed(id string) item {
	isShared := strings.HasPrefix(id, "PL") || strings.HasPrefix(id, "UU") || strings.HasPrefix(id, "OL")
	if !isShared || id != leadingID(id) || len(id) > maxID {
		return item{}
	}
	return item{playlist, id}
}

func channelAt(path []string) item {
	var it item
	switch {
	case len(path) >= 1 && strings.HasPrefix(path[0], "@"):
		it, path = item{handle, strings.ToLower(path[0][1:])}, path[1:]
	case len(path) >= 2 && path[0] == "user" && sources.IsWord(path[1]):
		it, path = item{user, strings.ToLower(path[1])}, path[2:]
	case len(path) >= 2 && path[0] == "channel" && strings.HasPrefix(path[1], "UC") && path[1] == leadingID(path[1]):
		it, path = item{channel, path[1]}, path[2:]
	}
	isTab := len(path) == 0 || len(path) == 1 && slices.Contains(tabs, path[0])
	if !isTab || it.id == "" || len(it.id) > maxID || strings.Contains(it.id, "/") {
		return item{}
	}
	return it
}
