package eksctl

import (
	"reflect"
	"strings"

	"github.com/nodeward/nodeward/agent/config/shape"
)

const apiVersion = "eksctl.io/v1alpha5"

var families = strings.Fields(`AmazonLinux2023 AmazonLinux2 Bottlerocket BottlerocketFips
	Ubuntu2004 Ubuntu2204 Ubuntu2404 Ubuntu2604 UbuntuPro2004 UbuntuPro2204 UbuntuPro2404 UbuntuPro2604
	WindowsServer2019CoreContainer WindowsServer2019FullContainer WindowsServer2022CoreContainer
	WindowsServer2022FullContainer WindowsServer2025CoreContainer WindowsServer2025FullContainer`)

// clusterShape describes the fields of Cluster and Group, and lets the rest of
// eksctl's schema pass unread.
func clusterShape() *shape.Shape {
	s := shapeOf[Cluster]()
	pass(s, `accessConfig addons addonsConfig autoModeConfig capabilities cloudWatch controlPlaneScalingConfig
		fargateProfiles gitops iam iamIdentityMappings identityProviders karpenter kubeAPIServerConfig
		kubeControllerManagerConfig kubeSchedulerConfig outpost privateCluster remoteNetworkConfig secretsEncryption
		status upgradePolicy zonalShiftConfig`)
	pass(s.Fields["metadata"], "annotations forceUpdateVersion rollbackConfig")
	pass(s.Fields["kubernetesNetworkConfig"], "ipFamily serviceIPv6CIDR")
	pass(s.Fields["vpc"], `autoAllocateIPv6 cidr clusterEndpoints controlPlaneEgressMode controlPlaneOnPrivateSubnets
		controlPlaneSecurityGroupIDs controlPlaneSubnetIDs extraCIDRs extraIPv6CIDRs hostnameType id ipv6Cidr ipv6Pool
		manageSharedNodeSecurityGroupRules nat publicAccessCIDRs securityGroup sharedNodeSecurityGroup`)
	for _, subnets := range s.Fields["vpc"].Fields["subnets"].Fields {
		pass(subnets.Elem, "cidr")
	}
	s.Fields["apiVersion"] = &shape.Shape{Kind: shape.String, Enum: []string{apiVersion}}
	s.Fields["kind"] = &shape.Shape{Kind: shape.String, Enum: []string{"ClusterConfig"}}
	s.Fields["nodeGroups"] = groupsShape("instanceTypes launchTemplate",
		"asgMetricsCollection classicLoadBalancerNames cpuCredits enclaveEnabled maxInstanceLifetime targetGroupARNs")
	s.Fields["managedNodeGroups"] = groupsShape("clusterDNS containerRuntime instancesDistribution kubeletExtraConfig localZones",
		"nodeRepairConfig releaseVersion spot")
	return s
}

// groupsShape describes one kind of group by how it differs from the other.
func groupsShape(lacks, has string) *shape.Shape {
	s := shapeOf[Group]()
	pass(s, has+` additionalVolumes asgSuspendProcesses bottlerocket capacityReservation desiredCapacity disableIMDSv1
		disablePodIMDS ebsOptimized enableDetailedMonitoring instanceMarketOptions instanceName instancePrefix maxSize
		minSize outpostARN placement propagateASGTags securityGroups updateConfig volumeEncrypted volumeIOPS
		volumeKmsKeyID volumeName volumeSize volumeThroughput volumeType`)
	pass(s.Fields["iam"], "attachPolicy attachPolicyARNs instanceProfileARN instanceRoleName instanceRolePermissionsBoundary withAddonPolicies")
	pass(s.Fields["ssh"], "allow publicKey publicKeyName publicKeyPath sourceSecurityGroupIds")
	pass(s.Fields["instancesDistribution"], `capacityRebalance maxPrice onDemandBaseCapacity
		onDemandPercentageAboveBaseCapacity spotAllocationStrategy spotInstancePools`)
	s.Fields["kubeletExtraConfig"].Owner = "kubelet"
	for name := range strings.FieldsSeq(lacks) {
		delete(s.Fields, name)
	}
	return &shape.Shape{Kind: shape.List, Elem: s}
}

func shapeOf[T Cluster | Group]() *shape.Shape {
	s := shape.Of(reflect.TypeFor[T](), map[string]*shape.Shape{"Value": {}})
	delete(s.Fields, "") // The fields that are not in the file.
	delete(s.Fields, "-")
	return s
}

func pass(s *shape.Shape, names string) {
	for name := range strings.FieldsSeq(names) {
		s.Fields[name] = &shape.Shape{Kind: shape.Any}
	}
}
