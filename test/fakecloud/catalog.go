package fakecloud

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strconv"
)

// Catalog is what a region offers to launch, as a workstation asks about it.
type Catalog struct {
	Regions []string
	Zones   []Zone
	Types   []Offer
	Images  []Image
	// Subnets maps an ID to a zone.
	Subnets map[string]string
	// Templates has the versions of each launch template, by ID or name. The
	// first is the default.
	Templates map[string][]Template
	// PageSize is the most items in one reply. Zero means all.
	PageSize int
}

// Zone is an available availability zone, unless its fields say otherwise.
type Zone struct {
	Name  string `xml:"zoneName"`
	ID    string `xml:"zoneId"`
	Type  string `xml:"zoneType"`
	State string `xml:"zoneState"`
	OptIn string `xml:"optInStatus"`
}

// Offer is an instance type, and the zones that offer it.
type Offer struct {
	Name         string   `xml:"instanceType"`
	Architecture string   `xml:"processorInfo>supportedArchitectures>item"`
	GPUs         []string `xml:"gpuInfo>gpus>item>manufacturer"`
	EFA          bool     `xml:"networkInfo>efaSupported"`
	Zones        []string `xml:"-"`
}

// page replies with as many items as fit, from where the request's token says.
func page[T any](c *Cloud, k *call, set string, items []T) {
	start, _ := strconv.Atoi(k.FormValue("NextToken"))
	end := min(start+cmp.Or(c.Catalog.PageSize, len(items)), len(items))
	var reply struct {
		Set struct {
			XMLName xml.Name
			Items   []T `xml:"item"`
		}
		Next string `xml:"nextToken,omitempty"`
	}
	reply.Set.XMLName.Local, reply.Set.Items = set, items[start:end]
	if end < len(items) {
		reply.Next = strconv.Itoa(end)
	}
	k.xml(k.FormValue("Action")+"Response", reply)
}

func (c *Cloud) describeRegions(k *call) {
	type region struct {
		Name string `xml:"regionName"`
	}
	var reply struct {
		Regions []region `xml:"regionInfo>item"`
	}
	for _, name := range c.Catalog.Regions {
		reply.Regions = append(reply.Regions, region{name})
	}
	k.xml("DescribeRegionsResponse", reply)
}

func (c *Cloud) describeZones(k *call) {
	var reply struct {
		Zones []Zone `xml:"availabilityZoneInfo>item"`
	}
	for _, z := range c.Catalog.Zones {
		z.Type, z.State = cmp.Or(z.Type, "availability-zone"), cmp.Or(z.State, "available")
		if z.OptIn != "not-opted-in" || k.FormValue("AllAvailabilityZones") == "true" {
			reply.Zones = append(reply.Zones, z)
		}
	}
	k.xml("DescribeAvailabilityZonesResponse", reply)
}

func (c *Cloud) offers(k *call) []Offer {
	names := k.filter("instance-type")
	return slices.DeleteFunc(slices.Clone(c.Catalog.Types), func(o Offer) bool { return !slices.Contains(names, o.Name) })
}

func (c *Cloud) describeOffers(k *call) { page(c, k, "instanceTypeSet", c.offers(k)) }

func (c *Cloud) describeOfferings(k *call) {
	type offering struct {
		Type     string `xml:"instanceType"`
		Location string `xml:"location"`
	}
	var all []offering
	for _, offer := range c.offers(k) {
		for _, zone := range offer.Zones {
			all = append(all, offering{offer.Name, zone})
		}
	}
	page(c, k, "instanceTypeOfferingSet", all)
}

func (c *Cloud) describeSubnets(k *call) {
	type subnet struct {
		ID   string `xml:"subnetId"`
		Zone string `xml:"availabilityZone"`
	}
	var all []subnet
	for _, id := range k.filter("subnet-id") {
		if zone, ok := c.Catalog.Subnets[id]; ok {
			all = append(all, subnet{id, zone})
		}
	}
	page(c, k, "subnetSet", all)
}
