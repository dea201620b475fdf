package link

import (
	"regexp"
	"strings"
)

// secretParameter matches a parameter that is named like a secret, also in an address within the address.
var secretParameter = regexp.MustCompile(`(?i)([?&;]|%3f|%26)(` +
	`[\w.-]*(token|secret|signature|passw(or)?d|passcode|credential|authorization|hmac|sess(ion)?_?id|` +
	`(api|app|access|auth|rl|resource|secret|private|subscription|license)[-_]?key)_*|` +
	`key|sig|auth|jwt|pwd|hdnts)(=|%3d)[^&]`)

// secretShape matches tokens that say what they are, and the addresses of hooks that are their own password.
var secretShape = regexp.MustCompile(`\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.|\bgh[pousr]_\w{36}|\bgithub_pat_\w{22}|\bxox[abprs]-\d|` +
	`//hooks\.slack\.com/services/\w+/\w+/\w|//discord(app)?\.com/api/webhooks/\d+/\w|//api\.telegram\.org/(file/)?bot\d+:`)

// secretSigns spares most addresses the patterns: each shape has one of these.
var secretSigns = []string{"eyJ", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "xox", "hooks", "/bot"}

// HasSecret reports whether u seems to carry a key, a session or a signature.
func (u URL) HasSecret() bool {
	if target := u.RequestURI(); strings.ContainsAny(target, "=%") && secretParameter.MatchString(target) {
		return true
	}
	for _, sign := range secretSigns {
		if strings.Contains(string(u), sign) {
			return secretShape.MatchString(string(u))
		}
	}
	return false
}
