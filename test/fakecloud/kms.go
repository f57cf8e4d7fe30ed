package fakecloud

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"net/http"
)

const ciphertextMark = "\x01\x02\x02fake"

// Encrypt returns, in base64, a ciphertext that the fake's KMS opens.
func Encrypt(plaintext string) string {
	return base64.StdEncoding.EncodeToString(hex.AppendEncode([]byte(ciphertextMark), []byte(plaintext)))
}

func routeKMS(k *call) (string, handler) {
	return k.target(), map[string]handler{"Encrypt": (*Cloud).encrypt, "Decrypt": (*Cloud).decrypt}[k.target()]
}

func (*Cloud) encrypt(k *call) {
	var request struct {
		KeyID     string
		Plaintext []byte
	}
	if k.decode(&request) {
		k.json(object{"KeyId": request.KeyID, "CiphertextBlob": Encrypt(string(request.Plaintext))})
	}
}

func (*Cloud) decrypt(k *call) {
	var request struct{ CiphertextBlob []byte }
	if !k.decode(&request) {
		return
	}
	sealed, marked := bytes.CutPrefix(request.CiphertextBlob, []byte(ciphertextMark))
	plaintext, err := hex.AppendDecode(nil, sealed)
	if !marked || err != nil {
		k.fail(http.StatusBadRequest, "InvalidCiphertextException", "")
		return
	}
	k.json(object{"Plaintext": plaintext})
}
