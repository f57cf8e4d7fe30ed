package fakecloud

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"strings"
)

// route names a request's operation and finds its handler. A new AWS call is a
// case in its service's file; a new service is a case here.
func route(k *call) (op string, handle handler) {
	service := k.service()
	switch service {
	case "":
		if cluster, ok := strings.CutPrefix(k.URL.Path, webhookPrefix); ok {
			return "webhook:TokenReview", func(c *Cloud, k *call) { c.reviewToken(k, cluster) }
		}
		return "imds:" + imdsPath(k), (*Cloud).serveIMDS
	case "ec2":
		op, handle = routeEC2(k)
	case "ecr":
		op, handle = routeECR(k)
	case "eks":
		op, handle = routeEKS(k)
	case "kms":
		op, handle = routeKMS(k)
	case "s3":
		op, handle = routeS3(k)
	case "ssm":
		op, handle = routeSSM(k)
	case "sts":
		op, handle = routeSTS(k)
	}
	if name, launchHandler := routeLaunch(k, op); launchHandler != nil {
		op, handle = name, launchHandler
	}
	if handle == nil {
		handle = func(_ *Cloud, k *call) { k.fail(http.StatusBadRequest, "InvalidAction", "the fake lacks "+op) }
	}
	return service + ":" + op, handle
}

// scope returns the signature's access key, date, region and service.
func (k *call) scope() [4]string {
	var scope [4]string
	_, credential, _ := strings.Cut(k.Header.Get("Authorization"), "Credential=")
	copy(scope[:], strings.Split(credential, "/"))
	return scope
}

func (k *call) service() string { return k.scope()[3] }

// target is the action of a call in AWS's JSON protocol.
func (k *call) target() string {
	_, action, _ := strings.Cut(k.Header.Get("X-Amz-Target"), ".")
	return action
}

// decode reads a JSON request, or replies with an error and returns false.
func (k *call) decode(request any) bool {
	err := json.Unmarshal(k.body, request)
	if err != nil {
		k.fail(http.StatusBadRequest, "SerializationException", err.Error())
	}
	return err == nil
}

type object = map[string]any

func (k *call) json(reply any) { _ = json.NewEncoder(k.reply).Encode(reply) }

func (k *call) xml(root string, reply any) {
	_ = xml.NewEncoder(k.reply).EncodeElement(reply, xml.StartElement{Name: xml.Name{Local: root}})
}

// fail replies with an error in the service's own protocol.
func (k *call) fail(status int, code, message string) {
	type fault struct{ Code, Message string }
	k.reply.Header().Set("X-Amzn-Errortype", code)
	k.reply.WriteHeader(status)
	switch k.service() {
	case "":
		_, _ = k.reply.WriteString(message)
	case "ec2":
		k.xml("Response", struct {
			Error fault `xml:"Errors>Error"`
		}{fault{code, message}})
	case "sts":
		k.xml("ErrorResponse", struct{ Error fault }{fault{code, message}})
	case "s3":
		k.xml("Error", fault{code, message})
	default:
		k.json(object{"__type": code, "message": message})
	}
}
