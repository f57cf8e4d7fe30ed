package userdata

import "bytes"

func hasPrefix(text []byte, prefixes ...string) bool {
	for _, p := range prefixes {
		if len(text) >= len(p) && bytes.EqualFold(text[:len(p)], []byte(p)) {
			return true
		}
	}
	return false
}

// forCloudInit reports whether text starts as one of cloud-init's formats does.
func forCloudInit(text []byte) bool {
	return hasPrefix(bytes.TrimSpace(text), "#!", "#cloud-", "#include", "#part-handler", "#upstart-job", "## template:")
}

// isDocument reports whether text is one of our documents, as against a script
// or a cloud-config that writes one.
func isDocument(text []byte) bool {
	if !bytes.Contains(text, []byte("NodeConfig")) && !bytes.Contains(text, []byte("AgentConfig")) {
		return false
	}
	return hasPrefix(firstStatement(text), "apiVersion:", "kind:", "metadata:", "spec:", `{"`) ||
		string(firstStatement(text)) == "{" && !forCloudInit(text)
}

// firstStatement returns the first line that is no blank, comment or "---".
func firstStatement(text []byte) []byte {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && !hasPrefix(line, "#", "---") {
			return line
		}
	}
	return nil
}

// otherFormat names the user data of other operating systems.
func otherFormat(text []byte) string {
	if forCloudInit(text) {
		return ""
	}
	switch first := firstStatement(text); {
	case hasPrefix(first, "[settings", "settings."):
		return "Bottlerocket's TOML settings"
	case hasPrefix(first, "<powershell>", "<script>", "<persist>"):
		return "a Windows start-up script"
	case hasPrefix(first, "{") && bytes.Contains(text, []byte(`"ignition"`)) && !isDocument(text):
		return "an Ignition config"
	}
	return ""
}
