package grade

import (
	"slices"
	"strings"
)

// buildVariables are those that find the tools, their caches and their registries. Each is named in full, since a
// pattern such as npm_config_* would take tokens too.
var buildVariables = strings.Fields(`
	PATH HOME USER LOGNAME TMPDIR TZ LANG LC_ALL LC_CTYPE XDG_CACHE_HOME XDG_CONFIG_HOME
	SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERPROFILE USERNAME HOMEDRIVE HOMEPATH
	APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES
	HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS
	GOROOT GOPATH GOCACHE GOMODCACHE GOENV GOFLAGS GOPROXY GOSUMDB GONOSUMDB GOPRIVATE GOTOOLCHAIN GOTMPDIR
	JAVA_HOME MAVEN_HOME M2_HOME
	PYENV_ROOT PYENV_VERSION PIP_INDEX_URL PIP_FIND_LINKS PIP_CERT PIP_CONFIG_FILE
	NPM_CONFIG_REGISTRY NPM_CONFIG_CACHE
	LAB_ROOT LAB_CACHE LAB_ARTEMIS_MIRROR ARTEMIS_HOME
`)

// buildEnvironment is what a student's code gets of the instructor's variables.
func buildEnvironment(all []string) []string {
	return slices.DeleteFunc(all, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(buildVariables, strings.ToUpper(name))
	})
}
