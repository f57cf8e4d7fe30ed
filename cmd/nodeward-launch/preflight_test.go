package main

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nodeward/nodeward/test/fakecloud"
)

func TestChecklist(t *testing.T) {
	cloud := startAccount(t)
	equal(t, launch(oneGroup("iam: {instanceRoleARN: '"+role+"'}"), "preflight", "-f", "-").ok(t), `ok  -  caller     arn:aws:iam::111122223333:user/operator
ok  -  region     us-west-2
ok  -  cluster    orchard is ACTIVE, at 1.34
ok  -  api        `+cloud.Clusters["orchard"].Endpoint+` answers
ok  -  zones      none given; picked us-west-2a, us-west-2b, us-west-2d
ok  g  config     has no fault
ok  g  ami        ami-x86 (amazon-eks-node-al2023-x86_64-standard-1.34-v1), from `+parameters+`x86_64/standard/recommended/image_id
ok  g  offerings  m5.large in us-west-2a, us-west-2b, us-west-2d
ok  g  access     `+role+` has an access entry of type EC2_LINUX
ok  g  tags       no key given would fail a launch with IMDS tags on

10 ok, 0 failed, 0 with a warning, 0 skipped
`)
	equal(t, cloud.Count(""), cloud.Count("ec2:Describe")+cloud.Count("eks:Describe")+cloud.Count("ssm:Get")+cloud.Count("sts:Get"))
}

func TestFindings(t *testing.T) {
	startAccount(t)
	mixed := func(types string) string { return "instancesDistribution: {instanceTypes: [" + types + "]}" }
	managed := func(fields string) string { return eksctlHeader + "managedNodeGroups: [{name: g, " + fields + "}]" }
	for _, test := range [][]string{
		{oneGroup("instanceType: m7g.large"), "ami ok: ami-arm"},
		{oneGroup(mixed("m5.large, g5.xlarge")), "ami ok: ami-nvidia", "zones ok: none given; picked us-west-2b, us-west-2d\n"},
		{oneGroup(mixed("m5.large, m7g.large")), "ami fail: ami-x86 does not suit m7g.large, which cannot run x86_64"},
		{oneGroup("ami: auto"), "ami ok: ami-newest", "by image search"},
		{oneGroup("amiFamily: Ubuntu2404"), "ami ok: ami-ubuntu"},
		{oneGroup("amiFamily: Ubuntu2404, ami: auto-ssm"), "ami fail: reading /aws/service/canonical/ubuntu/eks/24.04/1.34/stable/current/amd64/hvm/ebs-gp3/ami-id"},
		{oneGroup("amiFamily: UbuntuPro2204, instanceType: m7g.large"), "ami ok: ami-arm"},
		{oneGroup("amiFamily: AmazonLinux2, instanceType: g5.xlarge"), "ami ok: ami-nvidia"},
		{oneGroup("amiFamily: AmazonLinux2"), "ami fail: no image in us-west-2 is named amazon-eks-node-1.34-v*"},
		{oneGroup("amiFamily: Bottlerocket"), "ami skipped", "config skipped", "offerings ok"},
		{oneGroup("ami: ami-gone"), "ami fail: ami-gone does not exist"},
		{oneGroup("ami: ami-ahead"), "has kubelet 1.35, and the cluster takes 1.31 to 1.34"},
		{oneGroup("ami: ami-pending"), "is pending"},
		{oneGroup("ami: ami-x86, instanceType: g5.xlarge"), "needs an image with nvidia drivers"},
		{oneGroup("efaEnabled: true"), "m5.large, which has no EFA"},
		{oneGroup("instanceType: m5.larg"), "ami fail: us-west-2 has no instance type m5.larg", "offerings fail: m5.larg is not offered in us-west-2"},
		{oneGroup("instanceSelector: {vCPUs: 2}"), "ami skipped: eksctl picks", "offerings skipped"},
		{oneGroup("labels: {a: b c}"), "config fail: stdin:4: nodeGroups.labels"},

		{oneGroup("instanceType: p5.48xlarge"), "zones fail: none given, and fewer than two", "offerings skipped"},
		{oneGroup("instanceType: p5.48xlarge, efaEnabled: true, availabilityZones: [us-west-2a]"), "zones ok", "ami ok", "offerings ok"},
		{oneGroup(mixed("m5.large, g5.xlarge")) + "availabilityZones: [us-west-2a, us-west-2b]", "offerings fail: g5.xlarge is not offered in us-west-2a, only in us-west-2b, us-west-2c, us-west-2d"},
		{oneGroup("") + "availabilityZones: [us-west-2a, us-west-2a]", "zones fail: us-west-2a is listed twice", "at least two"},
		{oneGroup("") + "availabilityZones: [us-west-2c, us-west-2e, us-west-2z, us-west-2-lax-1a]", "does not support us-west-2c", "us-west-2e is impaired", "has no zone us-west-2z", "not availability-zone"},
		{oneGroup("availabilityZones: [us-west-2d]") + "availabilityZones: [us-west-2a, us-west-2b]", "offerings fail: us-west-2d is not among"},
		{oneGroup("localZones: [us-west-2-lax-1a]") + "localZones: [us-west-2-lax-1a]", "local-zones ok", "offerings ok: m5.large in us-west-2-lax-1a\n"},
		{oneGroup("") + "localZones: [us-west-2a, us-west-2-den-1a, us-west-2-mars-1a]", "not local-zone", "not opted in to us-west-2-den-1a", "has no zone us-west-2-mars-1a"},
		{oneGroup("instanceType: g5.xlarge, subnets: [subnet-a, subnet-b]"), "g5.xlarge is not offered in us-west-2a,"},
		{oneGroup("subnets: [subnet-z]"), "offerings fail: us-west-2 has no subnet subnet-z"},
		{oneGroup("privateNetworking: true") + "vpc: {subnets: {private: {one: {id: subnet-b}, us-west-2d: {cidr: 10.0.0.0/24}}}}", "offerings ok: m5.large in us-west-2b, us-west-2d\n"},

		{oneGroup("iam: {instanceRoleARN: '" + role + "3'}"), "access fail: " + role + "3 has no access entry; run aws eks create-access-entry --cluster-name orchard --type EC2_LINUX --principal-arn " + role + "3\n"},
		{oneGroup("iam: {instanceRoleARN: '" + role + "2'}"), "has the type STANDARD"},
		{managed("iam: {instanceRoleARN: '" + role + "3'}"), "access warn"},
		{oneGroup("tags: {a/b: c, 'Cost Center': d, _index: e, fine: f}"), `tags warn: with IMDS tags on, the launch would fail for "Cost Center", "_index", "a/b":`},
		{managed("tags: {a/b: c}, launchTemplate: {id: lt-1}"), "tags fail", "ami ok: ami-arm", "offerings ok: m7g.large"},
		{managed("launchTemplate: {id: lt-1, version: '2'}"), "ami fail: ec2:DescribeLaunchTemplateVersions: InvalidLaunchTemplateId.NotFound", "offerings skipped"},

		{strings.Replace(oneGroup(""), "orchard", "gone, version: '1.34'", 1), "cluster fail: us-west-2 has no cluster gone", "api skipped", "ami ok"},
		{strings.Replace(oneGroup(""), "us-west-2", "us-wset-2", 1), `region fail: us-wset-2 is not a region; did you mean "us-west-2"?`},
		{strings.Replace(oneGroup(""), "us-west-2", "us-west-2a", 1), `region fail: "us-west-2a" is not a region's name`},
	} {
		contains(t, checklist(t, test[0]), test[1:]...)
	}
}

func TestDocumentsAreComparedWithTheCluster(t *testing.T) {
	cloud := startAccount(t)
	stale := strings.Replace(readFile(t, plain), "https://api.example.com", cloud.Clusters["orchard"].Endpoint, 1)
	contains(t, checklist(t, stale, "--instance-type", "m5.large,m7g.large", "--ami", "ami-arm", "--node-role", role),
		"cluster fail: the config's cidr is 10.100.0.0/16, and the cluster's 172.20.0.0/16\nthe config's certificateAuthority is not the cluster's",
		"api fail: ", "unknown authority", "ami-arm does not suit m5.large", "access ok")
}

func TestDenialsAreSkipped(t *testing.T) {
	cloud := startAccount(t)
	file := oneGroup("subnets: [subnet-a], iam: {instanceRoleARN: '" + role + "'}")
	for permission := range strings.FieldsSeq(`eks:DescribeCluster eks:DescribeAccessEntry ec2:DescribeRegions ec2:DescribeImages
		ec2:DescribeAvailabilityZones ec2:DescribeInstanceTypes ec2:DescribeInstanceTypeOfferings ec2:DescribeSubnets`) {
		restore := cloud.Inject(fakecloud.Fault{Op: permission, Status: http.StatusForbidden, Code: map[string]string{"eks": "AccessDeniedException", "ec2": "UnauthorizedOperation"}[permission[:3]]})
		contains(t, launch(file, "preflight", "-f", "-", "--json").ok(t), `"permission": "`+permission+`"`)
		restore()
	}
	cloud.Inject(fakecloud.Fault{Op: "ssm:", Status: http.StatusBadRequest, Code: "AccessDeniedException"})
	contains(t, checklist(t, file), "ami ok: ami-newest")
	cloud.Inject(fakecloud.Fault{Op: "sts:", Status: http.StatusForbidden, Code: "ExpiredToken"})
	contains(t, checklist(t, file), "caller fail: sts:GetCallerIdentity: ExpiredToken")
}

func TestThrottledCutAndEmptyRepliesAreTriedAgain(t *testing.T) {
	cloud := startAccount(t)
	want := checklist(t, manyGroups(3))
	for _, fault := range []fakecloud.Fault{
		{Op: "ec2:DescribeAvailabilityZones", Status: http.StatusServiceUnavailable, Code: "RequestLimitExceeded"},
		{Op: "eks:DescribeCluster", Status: http.StatusTooManyRequests},
		{Op: "ec2:DescribeInstanceTypeOfferings", Empty: true}, {Op: "sts:", Empty: true}, {Op: "ec2:DescribeInstanceTypes", Cut: true},
	} {
		fault.Times = 1
		cloud.Inject(fault)
	}
	equal(t, checklist(t, manyGroups(3)), want)

	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	cloud.Inject(fakecloud.Fault{Op: "ec2:DescribeInstanceTypeOfferings", Empty: true})
	contains(t, checklist(t, manyGroups(3)), "offerings fail: ec2:DescribeInstanceTypeOfferings: the reply was empty")
}

func TestWait(t *testing.T) {
	cloud := startAccount(t)
	cluster := cloud.Clusters["orchard"]
	cluster.Status = "CREATING"
	contains(t, checklist(t, eksctlHeader, "--wait", "--wait-timeout", "1ms"), "cluster fail: orchard is CREATING")
	go func(asked int) {
		for cloud.Count("eks:") == asked {
			time.Sleep(time.Millisecond)
		}
		cloud.Update(func() { cluster.Status = "" })
	}(cloud.Count("eks:"))
	contains(t, checklist(t, eksctlHeader, "--wait"), "cluster ok", "api ok")
}

func TestProfileAndEndpoint(t *testing.T) {
	startAccount(t)
	url := os.Getenv("AWS_ENDPOINT_URL")
	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, "config", "[profile east]\nregion = us-east-1\naws_access_key_id = A\naws_secret_access_key = B\n"))
	file := nodeHeader + "  cluster: {name: orchard}"
	contains(t, checklist(t, file), "region fail: no AWS region is set")
	contains(t, checklist(t, file, "--profile", "west"), "caller fail: ", "west")
	contains(t, checklist(t, file, "--profile", "east", "--endpoint-url", url), "region ok: us-east-1")
	contains(t, checklist(t, file, "--profile", "east", "--endpoint-url", url, "--region", "us-west-2"), "region ok: us-west-2")
}

func TestCallsDoNotGrowWithGroups(t *testing.T) {
	cloud := startAccount(t)
	cloud.Catalog.PageSize = 0
	launch(manyGroups(100), "preflight", "-f", "-").ok(t)
	// One each for the caller, regions, cluster, role, zones, types and offerings, and two for each AMI.
	equal(t, cloud.Count(""), 7+2*3)
}
