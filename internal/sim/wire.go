package sim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	apiPrefix    = "/api2/json"
	maxFormBytes = 512 << 10
	// maxDrainBytes bounds what is read of a refused body whose length is not known.
	maxDrainBytes = 64 << 20
)

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	req := request{method: r.Method, path: strings.TrimPrefix(r.URL.Path, apiPrefix), params: values{}}
	var secret string
	req.caller, secret = credentials(r)
	req.fault = s.takeFault(req)
	s.pause(s.latency.Request + req.fault.Delay)

	var answer page
	err := s.receive(r, &req, secret)
	switch {
	case req.fault.Drop == DropBefore:
		s.record(req, 0)
		panic(http.ErrAbortHandler)
	case req.fault.Status != 0:
		err = req.fault.refusal()
	case err == nil:
		answer, err = s.dispatch(req)
	}
	status := http.StatusOK
	if err != nil {
		status = asError(err).Status
	}
	s.record(req, status)
	if req.fault.Drop == DropAfter {
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		// Closing on unread data resets the connection, and the client might never see the answer.
		_, _ = io.CopyN(io.Discard, r.Body, max(r.ContentLength, maxDrainBytes))
		writeError(w, asError(err))
		return
	}
	w.Header().Set("Content-Type", "application/json;charset=UTF-8")
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Server) pause(d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-s.closing.Done():
	}
}

func credentials(r *http.Request) (id, secret string) {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "PVEAPIToken")
	split := strings.LastIndex(token, "=")
	if !ok || split < 1 || !strings.ContainsAny(token[:1], "= ") {
		return "", ""
	}
	return token[1:split], token[split+1:]
}

// receive does pveproxy's part: it authenticates a request and reads its parameters.
func (s *Server) receive(r *http.Request, req *request, secret string) error {
	if !strings.HasPrefix(r.URL.Path, apiPrefix+"/") {
		return unmodelled("anything outside " + apiPrefix)
	}
	if !s.authenticate(req.caller, secret) {
		s.pause(s.latency.Unauthorized)
		if r.Header.Get("Authorization") == "" {
			return bareError(http.StatusUnauthorized, "No ticket")
		}
		return bareError(http.StatusUnauthorized, "Authentication failed!")
	}
	if err := readBody(r, req); err != nil {
		return err
	}
	return req.params.addForm(r.URL.RawQuery)
}

func readBody(r *http.Request, req *request) error {
	mediaType, mediaParams, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case r.ContentLength < 0:
		return bareError(http.StatusNotImplemented, "chunked transfer encoding not supported")
	case r.ContentLength == 0:
		return nil
	case r.Method != http.MethodPost && r.Method != http.MethodPut:
		return bareError(http.StatusNotImplemented, fmt.Sprintf("Unexpected content for method '%s'", r.Method))
	case mediaType == "multipart/form-data":
		return readUpload(multipart.NewReader(r.Body, mediaParams["boundary"]), req)
	case r.ContentLength > maxFormBytes:
		return bareError(http.StatusNotImplemented, "for data too large")
	}
	body, err := io.ReadAll(r.Body)
	switch {
	case err != nil:
		return bareError(http.StatusBadRequest, "Bad Request")
	case mediaType == "application/json":
		return req.params.addJSON(body)
	case mediaType == "" || mediaType == "application/x-www-form-urlencoded":
		return req.params.addForm(string(body))
	}
	return bareError(http.StatusNotImplemented, fmt.Sprintf("upload 'Content-Type '%s' not implemented", mediaType))
}

func (v values) addForm(encoded string) error {
	form, err := url.ParseQuery(strings.ReplaceAll(encoded, ";", "&"))
	if err != nil {
		return bareError(http.StatusBadRequest, "Bad Request")
	}
	v.add(form)
	return nil
}

// add joins the values of a repeated parameter with NUL, as Proxmox does.
func (v values) add(form url.Values) {
	for name, list := range form {
		v[name] = strings.Join(list, "\x00")
	}
}

func (v values) addJSON(body []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var fields object
	if err := decoder.Decode(&fields); err != nil {
		return failf("malformed JSON string: %v", err)
	}
	for name, value := range fields {
		switch value := value.(type) {
		case bool:
			v[name] = fmt.Sprint(digit(value))
		case string, json.Number:
			v[name] = fmt.Sprint(value)
		default:
			return unmodelled("null, lists or objects as parameters")
		}
	}
	return nil
}

// readUpload takes the parts in the one order that pveproxy's parser knows. Any before the file may be left out.
func readUpload(parts *multipart.Reader, req *request) error {
	malformed := bareError(http.StatusBadRequest, "Bad Request")
	expected := []string{"content", "checksum-algorithm", "checksum", "filename"}
	for {
		part, err := parts.NextPart()
		if err != nil {
			return malformed
		}
		position := slices.Index(expected, part.FormName())
		if position < 0 {
			return malformed
		}
		if expected = expected[position+1:]; len(expected) > 0 {
			value, err := io.ReadAll(io.LimitReader(part, maxFormBytes))
			if err != nil {
				return malformed
			}
			req.params[part.FormName()] = string(value)
			continue
		}
		req.params["filename"] = part.FileName()
		req.file, err = readFile(part, part.FileName(), req.params["checksum-algorithm"])
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return malformed
		} else if err != nil {
			return failf("write to temporary file failed - %v", err)
		}
		if _, err := parts.NextPart(); !errors.Is(err, io.EOF) {
			return malformed
		}
		return nil
	}
}

// writeError puts the first line of the message in the status line, which net/http cannot do, and
// then closes the connection as pveproxy does.
func writeError(w http.ResponseWriter, e *Error) {
	var body []byte
	if !e.bare {
		fields := object{"data": nil, "message": e.Message + "\n"}
		if e.Status == http.StatusNotImplemented {
			fields["message"] = e.Message
		}
		if e.Fields != nil {
			fields["errors"] = e.Fields
		}
		body, _ = json.Marshal(fields)
		w.Header().Set("Content-Type", "application/json;charset=UTF-8")
	}
	header := w.Header().Clone()
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		w.WriteHeader(e.Status)
		_, _ = w.Write(body)
		return
	}
	defer func() { _ = conn.Close() }()
	reason, _, _ := strings.Cut(strings.ReplaceAll(cmp.Or(e.Message, "Error"), "\r", "\n"), "\n")
	response := http.Response{
		StatusCode: e.Status, Status: reason, ProtoMajor: 1, ProtoMinor: 1, Close: true,
		Header: header, ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
	}
	var raw bytes.Buffer
	_ = response.Write(&raw)
	_, _ = conn.Write(raw.Bytes())
}
