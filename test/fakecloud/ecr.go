package fakecloud

import "time"

// ECRPassword is the password of the user AWS in every ECR registry.
const ECRPassword = "fake-ecr-password"

func routeECR(k *call) (string, handler) {
	return k.target(), map[string]handler{"GetAuthorizationToken": (*Cloud).getAuthorizationToken}[k.target()]
}

func (*Cloud) getAuthorizationToken(k *call) {
	k.json(object{"authorizationData": []object{{
		"authorizationToken": []byte("AWS:" + ECRPassword),
		"expiresAt":          time.Now().Add(12 * time.Hour).Unix(),
	}}})
}
