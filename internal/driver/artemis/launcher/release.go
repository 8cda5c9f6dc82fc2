package launcher

import (
	"crypto/sha512"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Version is the release that lab runs, and that the plug-in is compiled against.
const Version = "2.40.0"

const (
	folderName  = "apache-artemis-" + Version
	archiveName = folderName + "-bin.tar.gz"
	bootJar     = "artemis-boot.jar"
)

// release is what a genuine copy looks like. Tests describe a small one of their own.
type release struct {
	archiveSize   int64
	archiveSHA512 string
	jarsSHA512    string   // Of lib/*.jar, joined in the byte order of their names.
	webFolders    []string // where the archive is published, in the order to try them
}

var official = release{
	archiveSize: 47473122,
	archiveSHA512: "270a00dc3028fb3b93c6aa09aa3e40fbe76015029e5308e0aac241589299a72d" +
		"ac9bb50a10e7e86ad66185e2d8bc7224626810df12f1ee05694322054ad32700",
	jarsSHA512: "7422e1e352063a32f370ce4e68795dc4fac7c5e26d0bbf5883c4a8ab2f644fbc" +
		"de82764d8697110946ae3258b70503906f8829896a833636a4425b8cbdd9ae1b",
	webFolders: []string{
		"https://repo.maven.apache.org/maven2/org/apache/activemq/apache-artemis/" + Version,
		"https://archive.apache.org/dist/activemq/activemq-artemis/" + Version, // It throttles a class behind one address.
	},
}

func (r release) matchesArchive(path string) bool {
	return hasDigest(r.archiveSHA512, os.DirFS(filepath.Dir(path)), filepath.Base(path))
}

func (r release) matchesFolder(dir string) bool {
	folder := os.DirFS(dir)
	jars, err := fs.Glob(folder, "lib/*.jar")
	return err == nil && hasDigest(r.jarsSHA512, folder, jars...)
}

func hasDigest(want string, folder fs.FS, names ...string) bool {
	digest := sha512.New()
	for _, name := range names {
		file, err := folder.Open(name)
		if err != nil {
			return false
		}
		_, err = io.Copy(digest, file)
		file.Close()
		if err != nil {
			return false
		}
	}
	return hex.EncodeToString(digest.Sum(nil)) == want
}

// looksInstalled is the quick check that dir holds this version.
func looksInstalled(dir string) bool {
	for _, jar := range []string{
		bootJar, "artemis-server-" + Version + ".jar", "artemis-stomp-protocol-" + Version + ".jar",
	} {
		if _, err := os.Stat(filepath.Join(dir, "lib", jar)); err != nil {
			return false
		}
	}
	return true
}
