package config

import (
	"bytes"
	"crypto/x509"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/nodeward/nodeward/agent/config/shape"
	"github.com/nodeward/nodeward/agent/userdata"
)

const describeCluster = "take it from aws eks describe-cluster"

// readCA replaces the CA's text, PEM or base64 of it, with the PEM.
func (l *loader) readCA(cluster *shape.Value) {
	v := cluster.Get("certificateAuthority")
	if v == nil {
		return
	}
	pem := []byte(v.Text())
	if decoded, err := userdata.DecodeBase64(pem); err == nil {
		pem = decoded
	}
	if !holdsCertificate(pem) {
		l.refuseText(v, "spec.cluster.certificateAuthority", "is not a certificate in PEM, nor base64 of one", describeCluster)
	}
	v.Scalar = pem
}

func holdsCertificate(pem []byte) bool { return x509.NewCertPool().AppendCertsFromPEM(pem) }

// refuseText refuses a value, for a template variable in it if it has one.
func (l *loader) refuseText(v *shape.Value, field, message, suggestion string) {
	if shape.HasTemplate(v.Text()) {
		message, suggestion = shape.Unexpanded, shape.RenderTemplate
	}
	l.refuse(v.Place, field, message, suggestion)
}

func (l *loader) checkCluster(c *Cluster, v *shape.Value) {
	for key, text := range map[string]*string{"name": &c.Name, "id": &c.ID} {
		*text = strings.TrimSpace(*text)
		if v.Get(key) != nil && !isWord(*text, "-_.") {
			l.refuseText(v.Get(key), "spec.cluster."+key, "takes letters, digits, '-' and '_', and starts with a letter or digit", "")
		}
	}
	if c.APIServerEndpoint != "" {
		var ok bool
		if c.APIServerEndpoint, ok = webAddress(c.APIServerEndpoint); !ok {
			l.refuseText(v.Get("apiServerEndpoint"), "spec.cluster.apiServerEndpoint", "is not an https:// URL", describeCluster)
		}
	}
	if c.CIDR != "" {
		// Of a dual-stack pair, the first is the one that holds the DNS service.
		first, _, _ := strings.Cut(c.CIDR, ",")
		prefix, err := netip.ParsePrefix(strings.TrimSpace(first))
		switch {
		case err != nil:
			l.refuseText(v.Get("cidr"), "spec.cluster.cidr", "is not a CIDR such as 10.100.0.0/16", describeCluster)
		case prefix.Addr().BitLen()-prefix.Bits() < 4:
			l.refuseText(v.Get("cidr"), "spec.cluster.cidr", "is too small to hold the DNS service, which has its tenth address", describeCluster)
		default:
			c.CIDR = prefix.Masked().String()
		}
	}
}

// webAddress returns text as a URL, with https:// if it has no scheme. It
// refuses one that holds credentials, which would end up in files and logs.
func webAddress(text string) (string, bool) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || !isHost(u.Host) ||
		shape.HasTemplate(text) || strings.ContainsFunc(text, unicode.IsSpace) {
		return "", false
	}
	return text, true
}

// isHost takes a name or an address, with or without a port.
func isHost(text string) bool {
	if inner, ok := strings.CutPrefix(text, "["); ok {
		return isWord("0"+inner, ":.]") && strings.Contains(inner, "]")
	}
	return isWord(text, "-._:")
}

// isWord reports whether text is an ASCII letter or digit, followed by more of
// those or of extra.
func isWord(text, extra string) bool {
	for i, r := range text {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !strings.ContainsRune(extra, r)) {
			return false
		}
	}
	return text != ""
}

// checkComplete names what a node cannot join without.
func (l *loader) checkComplete(c Config, layers []Layer) {
	if l.unreadable {
		return
	}
	missing := func(at shape.Place, field, message, suggestion string) {
		if !slices.ContainsFunc(l.faults, func(f Fault) bool { return f.Fatal && field != "" && (f.Field == field || f.Field == "spec.cluster") }) {
			l.record(Fault{Source: at.Source, Part: at.Part, Line: at.Line, Field: field, Message: message, Suggestion: suggestion, Fatal: true, Incomplete: true})
		}
	}
	if !l.result.Documents && (!l.opts.Fragment || !l.result.Scripts) {
		at, message := shape.Place{}, "no NodeConfig was found"
		if len(layers) > 0 {
			at.Source = layers[0].Name
		}
		if !slices.ContainsFunc(layers, func(l Layer) bool { return len(bytes.TrimSpace(l.Data)) > 0 }) {
			message = "the user data is empty"
		}
		missing(at, "", message, "supply a NodeConfig, alone or as a MIME part of type "+userdata.NodeConfigType)
	}
	if !l.result.Documents || l.opts.Fragment {
		return
	}
	at := place(l.node, "cluster")
	if at.Source == "" {
		at.Source = layers[0].Name
	}
	described := c.Agent.Bootstrap != nil
	for key, needed := range map[string]bool{
		"name": true, "apiServerEndpoint": !described, "certificateAuthority": !described, "cidr": !described,
		"id": c.Node.Cluster.EnableOutpost && (!described || c.Node.Cluster.APIServerEndpoint != "" && c.Node.Cluster.CertificateAuthority != nil),
	} {
		if needed && l.node.Get("cluster", key) == nil {
			missing(at, "spec.cluster."+key, "is missing", describeCluster)
		}
	}
}
