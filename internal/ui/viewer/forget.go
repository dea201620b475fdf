package viewer

import "os"

// ForgetSearch removes the search index that viewers keep of a store under
// [Options.CacheDir], and so all text of pages that the store no longer has.
func ForgetSearch(cacheDir, storeDir string) error { return os.RemoveAll(indexDir(cacheDir, storeDir)) }
