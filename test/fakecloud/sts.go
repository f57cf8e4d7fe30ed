package fakecloud

func routeSTS(k *call) (string, handler) {
	action := k.FormValue("Action")
	return action, map[string]handler{"GetCallerIdentity": (*Cloud).getCallerIdentity}[action]
}

// Keys that are no instance's are a person's.
func (c *Cloud) getCallerIdentity(k *call) {
	key, arn := k.scope()[0], "arn:aws:iam::"+Account+":user/operator"
	if i := c.holder(key); i != nil {
		arn = i.roleARN()
	}
	k.xml("GetCallerIdentityResponse", struct {
		Account string `xml:"GetCallerIdentityResult>Account"`
		ARN     string `xml:"GetCallerIdentityResult>Arn"`
		UserID  string `xml:"GetCallerIdentityResult>UserId"`
	}{Account, arn, key})
}
