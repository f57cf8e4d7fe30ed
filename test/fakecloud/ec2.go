package fakecloud

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// InstanceType is a type's network limits.
type InstanceType struct {
	// ENIs is the limit of each network card. DefaultCard indexes it.
	ENIs        []int
	DefaultCard int
	IPv4PerENI  int
}

func routeEC2(k *call) (string, handler) {
	action := k.FormValue("Action")
	return action, map[string]handler{
		"DescribeInstances":     (*Cloud).describeInstances,
		"DescribeTags":          (*Cloud).describeTags,
		"DescribeInstanceTypes": (*Cloud).describeInstanceTypes,
	}[action]
}

// list returns the values of name.1, name.2 and so on.
func (k *call) list(name string) (values []string) {
	for n := 1; k.Form.Has(fmt.Sprint(name, ".", n)); n++ {
		values = append(values, k.Form.Get(fmt.Sprint(name, ".", n)))
	}
	return values
}

// filter returns the values of the filter with this name.
func (k *call) filter(name string) []string {
	for n := 1; k.Form.Has(fmt.Sprint("Filter.", n, ".Name")); n++ {
		if k.Form.Get(fmt.Sprint("Filter.", n, ".Name")) == name {
			return k.list(fmt.Sprint("Filter.", n, ".Value"))
		}
	}
	return nil
}

type ec2Tag struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

func (i *Instance) ec2Tags() (tags []ec2Tag) {
	for _, key := range slices.Sorted(maps.Keys(i.Tags)) {
		tags = append(tags, ec2Tag{key, i.Tags[key]})
	}
	return tags
}

func (c *Cloud) describeInstances(k *call) {
	type reservation struct {
		ID             string   `xml:"instancesSet>item>instanceId"`
		Type           string   `xml:"instancesSet>item>instanceType"`
		PrivateDNSName string   `xml:"instancesSet>item>privateDnsName"`
		Tags           []ec2Tag `xml:"instancesSet>item>tagSet>item"`
	}
	var reply struct {
		Reservations []reservation `xml:"reservationSet>item"`
	}
	for _, id := range k.list("InstanceId") {
		n := slices.IndexFunc(c.instances, func(i *Instance) bool { return i.ID == id })
		if n < 0 {
			k.fail(http.StatusBadRequest, "InvalidInstanceID.NotFound", "The instance ID '"+id+"' does not exist")
			return
		}
		i := c.instances[n]
		reply.Reservations = append(reply.Reservations, reservation{i.ID, i.Type, i.PrivateDNSName, i.ec2Tags()})
	}
	k.xml("DescribeInstancesResponse", reply)
}

func (c *Cloud) describeTags(k *call) {
	var reply struct {
		Tags []ec2Tag `xml:"tagSet>item"`
	}
	for _, i := range c.instances {
		if slices.Contains(k.filter("resource-id"), i.ID) {
			reply.Tags = append(reply.Tags, i.ec2Tags()...)
		}
	}
	k.xml("DescribeTagsResponse", reply)
}

func (c *Cloud) describeInstanceTypes(k *call) {
	type card struct {
		Index int `xml:"networkCardIndex"`
		ENIs  int `xml:"maximumNetworkInterfaces"`
	}
	type item struct {
		Name        string `xml:"instanceType"`
		ENIs        int    `xml:"networkInfo>maximumNetworkInterfaces"`
		DefaultCard int    `xml:"networkInfo>defaultNetworkCardIndex"`
		IPv4PerENI  int    `xml:"networkInfo>ipv4AddressesPerInterface"`
		Cards       []card `xml:"networkInfo>networkCards>item"`
	}
	var reply struct {
		Types []item `xml:"instanceTypeSet>item"`
	}
	for _, name := range k.list("InstanceType") {
		t, ok := c.InstanceTypes[name]
		if !ok {
			k.fail(http.StatusBadRequest, "InvalidInstanceType", "The following supplied instance types do not exist: ["+name+"]")
			return
		}
		found := item{Name: name, DefaultCard: t.DefaultCard, IPv4PerENI: t.IPv4PerENI}
		for n, enis := range t.ENIs {
			found.ENIs += enis
			found.Cards = append(found.Cards, card{n, enis})
		}
		reply.Types = append(reply.Types, found)
	}
	k.xml("DescribeInstanceTypesResponse", reply)
}
