// Package tokens tells whether two copies of an HTML page differ only in what a
// server makes up for each request, such as a form's CSRF token or a script's nonce.
//
// A wrong yes would lose a version of a page. So a token is known by its place
// and its name, never by its looks, and all that a reader sees must be the same.
package tokens

import (
	"bytes"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxLength is the longest token. What is longer may be data.
const maxLength = 256

const names = `csrf|xsrf|nonce|authenticity.?token|verification.?token|form.?(?:key|token|build.?id)|request.?id|trace.?id|\b_token`

var (
	tokenName = memo.Regexp(`(?i)` + names)
	// inScript matches a string under a token's name, and the ray ID and time that Cloudflare adds to pages.
	inScript = memo.Regexp(`(?i)((?:` + names + `)\w{0,20}["']?\s*[:=]\s*["'])[\w+/=.:-]{8,256}|(__CF\$cv\$params=\{)[^}]{1,256}`)
	// withDigit matches what varies in a comment such as "served by web3 in 0.21 s".
	withDigit = memo.Regexp(`\w*\d\w*`)
)

// OnlyDifference reports whether tokens are the only difference between two pages, if there is any.
func OnlyDifference(a, b []byte) bool {
	left, right := html.NewTokenizer(bytes.NewReader(a)), html.NewTokenizer(bytes.NewReader(b))
	for isScript := false; ; {
		kind := left.Next()
		if right.Next() != kind {
			return false
		}
		same := bytes.Equal(left.Raw(), right.Raw())
		if kind == html.ErrorToken {
			return same && left.Err() == io.EOF && right.Err() == io.EOF
		}
		opensScript := kind == html.StartTagToken && isScriptTag(left.Raw())
		if !same && !sameBut(left.Token(), right.Token(), isScript) {
			return false
		}
		isScript = opensScript
	}
}

func isScriptTag(raw []byte) bool {
	const start = "<script"
	return len(raw) > len(start) && bytes.EqualFold(raw[:len(start)], []byte(start)) && strings.IndexByte("> \t\r\n", raw[len(start)]) >= 0
}

func sameBut(a, b html.Token, isScript bool) bool {
	switch a.Type {
	case html.TextToken:
		return isScript && inScript().ReplaceAllString(a.Data, "$1$2") == inScript().ReplaceAllString(b.Data, "$1$2")
	case html.CommentToken:
		isNote := max(len(a.Data), len(b.Data)) <= maxLength && !strings.Contains(a.Data, "<")
		return isNote && withDigit().ReplaceAllString(a.Data, "0") == withDigit().ReplaceAllString(b.Data, "0")
	case html.StartTagToken, html.SelfClosingTagToken:
		return a.Data == b.Data && slices.Equal(withoutTokens(a), withoutTokens(b))
	}
	return false
}

func withoutTokens(tag html.Token) []html.Attribute {
	attributes := slices.Clone(tag.Attr)
	for i, a := range attributes {
		switch {
		case len(a.Val) > maxLength:
		case tokenName().MatchString(a.Key) || holdsToken(tag, a.Key):
			attributes[i].Val = ""
		case a.Key == "data-cfemail":
			attributes[i].Val = unmaskAddress(a.Val)
		case a.Key == "href" && strings.HasPrefix(a.Val, maskedAddress):
			attributes[i].Val = maskedAddress + unmaskAddress(a.Val[len(maskedAddress):])
		}
	}
	return attributes
}

// holdsToken reports whether an attribute is the value of a hidden field or a meta tag that has a token's name.
func holdsToken(tag html.Token, key string) bool {
	value := func(key string) string {
		if i := slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
			return tag.Attr[i].Val
		}
		return ""
	}
	isValue := tag.DataAtom == atom.Input && key == "value" && strings.EqualFold(value("type"), "hidden") ||
		tag.DataAtom == atom.Meta && key == "content"
	return isValue && tokenName().MatchString(value("name"))
}

// maskedAddress starts the link that Cloudflare puts in place of a mail address.
const maskedAddress = "/cdn-cgi/l/email-protection#"

// unmaskAddress undoes Cloudflare's mask, which is new for each request: the first byte is XORed with the rest.
func unmaskAddress(masked string) string {
	data, err := hex.DecodeString(masked)
	if err != nil || len(data) == 0 {
		return masked
	}
	for i := 1; i < len(data); i++ {
		data[i] ^= data[0]
	}
	return string(data[1:])
}
