package guide

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/teach/course"
)

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

type server struct {
	*watcher
	course    *course.Course
	tracker   *tracker
	writing   sync.Mutex // one write at a time, since each depends on what the record holds
	templates *template.Template
	files     map[string][]byte
}

// Serve answers on the listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, c *course.Course, source Source) (err error) {
	evidence.CollectOften()
	s := &server{course: c, watcher: &watcher{Source: source, lifetime: ctx, watches: map[order.Namespace]*watch{}}}
	s.tracker = &tracker{home: source.Home, prefix: source.Prefix, course: c}
	if s.templates, err = parseTemplates(); err != nil {
		return err
	}
	if s.files, err = buildSite(c, s.templates, true); err != nil {
		return err
	}
	go s.tracker.follow(ctx)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.file)
	routes.HandleFunc("GET /{file}", s.file)
	routes.HandleFunc("GET /picture", s.picture)
	routes.HandleFunc("GET /evidence/{station}", s.stationEvidence)
	routes.HandleFunc("GET /progress", s.progress)
	routes.HandleFunc("GET /progress/{station}", s.progress)
	routes.HandleFunc("POST /record", posted(s.startRecord))
	routes.HandleFunc("POST /answer", posted(s.keepAnswer))
	routes.HandleFunc("POST /handin", posted(s.makeHandIn))
	web := &http.Server{
		Handler: guarded(http.NewCrossOriginProtection().Handler(routes)), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	err = web.Serve(listener)
	s.awaitLooks()
	return cmp.Or(ctx.Err(), err)
}

// guarded refuses other host names, through which a web site could read and write by pointing its own name here.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-cache")
		if host, _, _ := strings.Cut(r.Host, ":"); host != "127.0.0.1" && host != "localhost" {
			http.Error(w, "The guide answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Windows's registry can give these extensions other types, which nosniff would then enforce.
var contentTypes = map[string]string{
	"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml",
}

func (s *server) file(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	content, found := s.files[name]
	if !found {
		http.NotFound(w, r)
		return
	}
	_, extension, _ := strings.Cut(name, ".")
	w.Header().Set("Content-Type", contentTypes[extension]+"; charset=utf-8")
	_, _ = w.Write(content)
}

func (s *server) picture(w http.ResponseWriter, r *http.Request) {
	s.render(w, "picture.html", s.draw(r.Context(), readingOf(r)))
}

func (s *server) render(w http.ResponseWriter, name string, data any) {
	var out bytes.Buffer
	if err := s.templates.ExecuteTemplate(&out, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = out.WriteTo(w)
}

// stationEvidence is the Markdown that a student downloads with their notes.
func (s *server) stationEvidence(w http.ResponseWriter, r *http.Request) {
	sheet, err := s.course.Find(r.PathValue("station"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, s.handIn(r.Context(), sheet.Namespaces()))
}
