package link

import "regexp"

var secretParameter = regexp.MustCompile(`(?i)[?&;]([\w-]*(token|secret|signature|passw(or)?d|credential|sess(ion)?_?id|(api|access|auth|rl|resource)[-_]?key)|key|sig|auth|jwt|pwd)=[^&]`)

// HasSecret reports whether u seems to carry a key, a session or a signature.
func (u URL) HasSecret() bool { return secretParameter.MatchString(u.RequestURI()) }
