package fakecloud

import "net/http"

type parameter struct {
	value   string
	version int
}

// PutParameter sets a SecureString parameter, as its next version.
func (c *Cloud) PutParameter(name, value string) {
	c.Update(func() { c.parameters[name] = parameter{value, c.parameters[name].version + 1} })
}

func routeSSM(k *call) (string, handler) {
	return k.target(), map[string]handler{"GetParameter": (*Cloud).getParameter}[k.target()]
}

func (c *Cloud) getParameter(k *call) {
	var request struct{ Name string }
	if !k.decode(&request) {
		return
	}
	p, ok := c.parameters[request.Name]
	if !ok {
		k.fail(http.StatusBadRequest, "ParameterNotFound", "")
		return
	}
	k.json(object{"Parameter": object{"Name": request.Name, "Type": "SecureString", "Value": p.value, "Version": p.version}})
}
