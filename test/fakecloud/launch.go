package fakecloud

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Image is an AMI, which is available unless State says otherwise.
type Image struct {
	ID           string `xml:"imageId"`
	Name         string `xml:"name"`
	Owner        string `xml:"imageOwnerAlias"`
	Architecture string `xml:"architecture"`
	Created      string `xml:"creationDate"`
	State        string `xml:"imageState"`
}

// Template is one version of a launch template.
type Template struct {
	Image string `xml:"imageId,omitempty"`
	Type  string `xml:"instanceType,omitempty"`
	// UserData is base64.
	UserData string `xml:"userData,omitempty"`
	// IMDSTags is enabled or disabled.
	IMDSTags string `xml:"metadataOptions>instanceMetadataTags"`
}

// routeLaunch finds the calls that only a workstation makes.
func routeLaunch(k *call, op string) (string, handler) {
	switch {
	case k.service() == "eks" && strings.Contains(k.URL.Path, "/access-entries/"):
		return "DescribeAccessEntry", (*Cloud).describeAccessEntry
	case k.service() != "ec2":
		return op, nil
	case op == "DescribeInstanceTypes" && k.filter("instance-type") != nil:
		return op, (*Cloud).describeOffers
	}
	return op, map[string]handler{
		"DescribeAvailabilityZones":      (*Cloud).describeZones,
		"DescribeImages":                 (*Cloud).describeImages,
		"DescribeInstanceAttribute":      (*Cloud).describeUserData,
		"DescribeInstanceTypeOfferings":  (*Cloud).describeOfferings,
		"DescribeLaunchTemplateVersions": (*Cloud).describeTemplate,
		"DescribeRegions":                (*Cloud).describeRegions,
		"DescribeSubnets":                (*Cloud).describeSubnets,
	}[op]
}

func (c *Cloud) describeAccessEntry(k *call) {
	name, role, _ := strings.Cut(strings.TrimPrefix(k.URL.Path, "/clusters/"), "/access-entries/")
	if cluster := c.Clusters[name]; cluster != nil && cluster.AccessEntries[role] != "" {
		k.json(object{"accessEntry": object{"principalArn": role, "type": cluster.AccessEntries[role]}})
		return
	}
	k.fail(http.StatusNotFound, "ResourceNotFoundException", "The specified principalArn could not be found.")
}

func (c *Cloud) describeImages(k *call) {
	ids := k.list("ImageId")
	var found []Image
	for _, image := range c.Catalog.Images {
		named := slices.ContainsFunc(k.filter("name"), func(pattern string) bool {
			// To EC2, unlike path.Match, a slash is no special character.
			ok, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(image.Name, "/", " "))
			return ok
		})
		if slices.Contains(ids, image.ID) || named && (k.list("Owner") == nil || slices.Contains(k.list("Owner"), image.Owner)) {
			image.State = cmp.Or(image.State, "available")
			found = append(found, image)
		}
	}
	if len(found) < len(ids) {
		k.fail(http.StatusBadRequest, "InvalidAMIID.NotFound", "The image id '["+strings.Join(ids, ", ")+"]' does not exist")
		return
	}
	page(c, k, "imagesSet", found)
}

func (c *Cloud) describeTemplate(k *call) {
	versions := c.Catalog.Templates[k.FormValue("LaunchTemplateId")+k.FormValue("LaunchTemplateName")]
	version := k.FormValue("LaunchTemplateVersion.1")
	n, _ := strconv.Atoi(version)
	if n = cmp.Or(n, map[string]int{"$Default": 1, "$Latest": len(versions)}[version]); n < 1 || n > len(versions) {
		k.fail(http.StatusBadRequest, "InvalidLaunchTemplateId.NotFound", "The specified launch template does not exist.")
		return
	}
	k.xml("DescribeLaunchTemplateVersionsResponse", struct {
		Data Template `xml:"launchTemplateVersionSet>item>launchTemplateData"`
	}{versions[n-1]})
}

func (c *Cloud) describeUserData(k *call) {
	id := k.FormValue("InstanceId")
	n := slices.IndexFunc(c.instances, func(i *Instance) bool { return i.ID == id })
	if n < 0 {
		k.fail(http.StatusBadRequest, "InvalidInstanceID.NotFound", "The instance ID '"+id+"' does not exist")
		return
	}
	k.xml("DescribeInstanceAttributeResponse", struct {
		Value string `xml:"userData>value"`
	}{base64.StdEncoding.EncodeToString(c.instances[n].UserData)})
}
